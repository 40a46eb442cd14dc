<configuration>
  <!-- Helidon and gRPC log through java.util.logging. -->
  <contextListener class="ch.qos.logback.classic.jul.LevelChangePropagator"/>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%level %logger{0}: %msg%n%ex{3}</pattern></encoder>
  </appender>
  <logger name="net.minestom.server.instance.block.BlockManager" level="ERROR"/>
  <logger name="org.apache.ratis" level="OFF"/>
  <root level="WARN"><appender-ref ref="console"/></root>
</configuration>
