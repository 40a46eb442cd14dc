<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkyard</groupId>
    <artifactId>chunkyard</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>chunkyard-light</artifactId>
  <name>Chunkyard light</name>
  <description>The game's light, computed from blocks</description>

  <dependencies>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-format</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
