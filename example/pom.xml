<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkyard</groupId>
    <artifactId>chunkyard</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>chunkyard-example</artifactId>
  <description>A playable shard, the demo, and whole-system tests</description>

  <properties>
    <fabric8.version>7.5.2</fabric8.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-client</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-service</artifactId>
    </dependency>
    <dependency>
      <groupId>net.minestom</groupId>
      <artifactId>minestom</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hollowcube</groupId>
      <artifactId>polar</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers</artifactId>
      <version>2.0.5</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>kubernetes-model-apps</artifactId>
      <version>${fabric8.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>kubernetes-model-networking</artifactId>
      <version>${fabric8.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>openshift-model-monitoring</artifactId>
      <version>${fabric8.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
