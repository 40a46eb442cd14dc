<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkyard</groupId>
    <artifactId>chunkyard</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>chunkyard-bench</artifactId>
  <name>Chunkyard bench</name>
  <description>Benchmarks against the peers</description>

  <properties>
    <jmh.version>1.37</jmh.version>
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
      <groupId>dev.chunkyard</groupId>
      <artifactId>chunkyard-testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>net.minestom</groupId>
      <artifactId>minestom</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hollowcube</groupId>
      <artifactId>polar</artifactId>
    </dependency>
    <!-- Polar's classes name it, and do not bring it. -->
    <dependency>
      <groupId>it.unimi.dsi</groupId>
      <artifactId>fastutil</artifactId>
    </dependency>
    <dependency>
      <groupId>org.gaul</groupId>
      <artifactId>s3proxy</artifactId>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
