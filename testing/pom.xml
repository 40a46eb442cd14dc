<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkyard</groupId>
    <artifactId>chunkyard</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>chunkyard-testing</artifactId>
  <name>Chunkyard testing</name>
  <description>A real server for a shard's tests, in the same JVM or in a container</description>

  <properties>
    <doclint>all,-missing</doclint>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-client</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-service</artifactId>
      <!-- The logging backend is the user's choice, as are the releases of Minestom, JUnit and Testcontainers. -->
      <exclusions>
        <exclusion>
          <groupId>ch.qos.logback</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>org.slf4j</groupId>
          <artifactId>jul-to-slf4j</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>net.minestom</groupId>
      <artifactId>minestom</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers</artifactId>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
