<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkyard</groupId>
    <artifactId>chunkyard</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>chunkyard-testkit</artifactId>
  <name>Chunkyard testkit</name>
  <description>Worlds and reference implementations that tests and benchmarks share</description>

  <!-- Only our own tests use it. -->
  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-format</artifactId>
    </dependency>
  </dependencies>
</project>
