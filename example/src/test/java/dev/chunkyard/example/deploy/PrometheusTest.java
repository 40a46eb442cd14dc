package dev.chunkyard.example.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.common.net.HostAndPort;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.Authority;
import dev.chunkyard.testkit.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real Prometheus, with the Compose file's configuration, scrapes its server and shards while they build. */
class PrometheusTest {
    private static final Pattern SELECTOR = Pattern.compile("\\b(up|[a-z]+(_[a-z]+)+)\\b(?!\\()(\\{[^}]*})?");
    private static final Pattern VARIABLE = Pattern.compile("label_values\\((\\w+), instance\\)");
    private static final Map<String, Running> SERVICES = new HashMap<>();

    private static LocalProcesses driver;
    private static ChunkyardServer node;
    private static Process prometheus;
    private static String address;
    private static int round;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        if (!Programs.isInstalled("prometheus")) return;
        driver = new LocalProcesses(folder);
        driver.run(Workload.fromCompose("first-run"));
        // With TLS, which has a metric of its own.
        Authority.Identity identity = new Authority(driver.volume("shard-secrets"), "ca").issue("chunkyard");
        Files.copy(identity.certificate(), driver.volume("server-secrets").resolve("tls.crt"));
        Files.copy(identity.key(), driver.volume("server-secrets").resolve("tls.key"));
        Running server = driver.start(Workload.fromCompose("chunkyard")
                .with(Map.of(
                        "CHUNKYARD_TLS_CERTIFICATE",
                        "/secrets/server/tls.crt",
                        "CHUNKYARD_TLS_KEY",
                        "/secrets/server/tls.key",
                        "CHUNKYARD_CHECKPOINT_INTERVAL",
                        "500ms",
                        "CHUNKYARD_BACKUP_TO",
                        Files.createDirectory(folder.resolve("backup")).toString(),
                        "CHUNKYARD_SNAPSHOTS_INTERVAL",
                        "2s")));
        SERVICES.put("chunkyard", server);
        server.await("pass its health check", server::isHealthy);
        for (String shard : List.of("shard-a", "shard-b"))
            SERVICES.put(
                    shard,
                    driver.start(
                            Workload.fromCompose(shard).with(Map.of("CHUNKYARD_CA_FILE", "/secrets/shard/ca.pem"))));

        node = clusterOfOne(folder);
        address = "127.0.0.1:" + driver.port("prometheus", 9090);
        prometheus = new ProcessBuilder(
                        "prometheus",
                        "--config.file=" + configuration(folder),
                        "--storage.tsdb.path=" + folder.resolve("tsdb"),
                        "--web.listen-address=" + address,
                        "--log.level=warn")
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("prometheus.log").toFile())
                .start();
        await().atMost(Running.PATIENCE)
                .ignoreExceptionsInstanceOf(UncheckedIOException.class)
                .until(() -> returnsData("sum(up) == 4"));
    }

    /** Not in {@link #start}, where a skip would be reported without its reason. */
    @BeforeEach
    void needsPrometheus() {
        assumeTrue(prometheus != null, "needs Prometheus: apt-get install prometheus");
    }

    @AfterAll
    static void stop() throws IOException {
        if (node != null) node.close();
        if (prometheus != null) prometheus.destroyForcibly().onExit().join();
        if (driver != null) driver.close();
    }

    @Test
    void everyDashboardQueryReturnsData() throws IOException {
        List<String> dashboards = Checkout.filesIn("deploy/grafana/dashboards");
        assertThat(dashboards).hasSize(3);
        List<String> queries = new ArrayList<>();
        for (String file : dashboards) {
            JsonNode dashboard = Checkout.JSON.readTree(Checkout.text(file));
            Map<String, String> variables = variables(dashboard);
            for (String query : dashboard.findValuesAsText("expr")) {
                for (var variable : variables.entrySet())
                    query = query.replace("$" + variable.getKey(), variable.getValue());
                queries.add(query);
            }
        }
        underLoadAllReturnData(queries);
    }

    @Test
    void everySelectorOfAnAlertReturnsData() {
        underLoadAllReturnData(Checkout.yaml("deploy/prometheus/alerts.yml").findValuesAsText("expr").stream()
                .flatMap(expression -> SELECTOR.matcher(expression).results().map(MatchResult::group))
                .toList());
        await().atMost(Running.PATIENCE)
                .untilAsserted(() ->
                        assertThat(api("rules").findValuesAsText("health")).containsOnly("ok"));
        assertThat(query("ALERTS{severity='critical', alertstate='firing'}")).isEmpty();
    }

    @Test
    void theManualNamesEveryMetricAndNoOther() {
        underLoadAllReturnData(List.of("chunkyard_ready == 1", "chunkyard_client_retries_total"));
        Set<String> served = new TreeSet<>();
        api("metadata").fieldNames().forEachRemaining(name -> {
            if (name.startsWith("chunkyard_") && !name.endsWith("_max")) served.add(name);
        });
        Set<String> documented = new TreeSet<>();
        Pattern.compile("`(chunkyard_\\w+)")
                .matcher(Checkout.text("docs/operations.md"))
                .results()
                .forEach(row -> documented.add(row.group(1)));
        assertThat(documented).as("docs/operations.md").hasSameElementsAs(served);
    }

    /** It has the metrics that a single server lacks. */
    private static ChunkyardServer clusterOfOne(Path folder) throws Exception {
        Authority authority = new Authority(folder, "peers");
        Authority.Identity identity = authority.issue("localhost");
        ChunkyardServer server = ChunkyardServer.start(
                new LocalDisk(),
                new ServerConfig(
                        null,
                        Map.of(),
                        Map.of(
                                "data",
                                folder.resolve("node").toString(),
                                "port",
                                "0",
                                "http-port",
                                "0",
                                "cluster.node",
                                "a",
                                "cluster.peers",
                                "a=127.0.0.1:" + Ports.free(),
                                "cluster.tls.certificate",
                                identity.certificate().toString(),
                                "cluster.tls.key",
                                identity.key().toString(),
                                "cluster.tls.ca",
                                authority.certificate().toString())));
        server.awaitReady();
        return server;
    }

    private static Path configuration(Path folder) throws IOException {
        JsonNode configuration = Checkout.yaml("deploy/prometheus/prometheus.yml");
        configuration.withObject("/global").put("scrape_interval", "1s").put("evaluation_interval", "1s");
        for (JsonNode targets : configuration.findValues("targets")) {
            for (int i = 0; i < targets.size(); i++) {
                HostAndPort target = HostAndPort.fromString(targets.get(i).asText());
                ((ArrayNode) targets).set(i, SERVICES.get(target.getHost()).address(target.getPort()));
            }
        }
        configuration.withArrayProperty("scrape_configs").add(Checkout.JSON.readTree("""
                {"job_name": "node", "static_configs": [{"targets": ["127.0.0.1:%d"]}],
                 "metric_relabel_configs": [{"source_labels": ["__name__"], "regex": "chunkyard_(cluster_.*|disk_free_bytes)", "action": "keep"}]}
                """.formatted(node.httpPort())));
        Files.writeString(folder.resolve("alerts.yml"), Checkout.text("deploy/prometheus/alerts.yml"));
        return Files.writeString(folder.resolve("prometheus.yml"), configuration.toString());
    }

    /** The values that Grafana gives the variables when a dashboard is opened. */
    private static Map<String, String> variables(JsonNode dashboard) {
        Map<String, String> values = new HashMap<>(Map.of("__rate_interval", "1m", "__interval", "1s"));
        for (JsonNode variable : dashboard.requiredAt("/templating/list")) {
            var source = VARIABLE.matcher(variable.path("query").asText());
            if (!source.matches()) continue;
            underLoadAllReturnData(List.of(source.group(1)));
            String first =
                    query(source.group(1)).requiredAt("/0/metric/instance").asText();
            values.put(variable.get("name").asText(), variable.path("allValue").asText(first));
        }
        return values;
    }

    private static void underLoadAllReturnData(List<String> queries) {
        assertThat(queries).isNotEmpty();
        Set<String> silent = new TreeSet<>(queries);
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(300))
                .atMost(Running.PATIENCE)
                .untilAsserted(() -> {
                    build();
                    silent.removeIf(PrometheusTest::returnsData);
                    assertThat(silent).as("queries without data").isEmpty();
                });
    }

    /** Both shards load a new chunk, and put a lamp in it. */
    private static void build() throws IOException {
        node.group().log().confirm();
        int x = 16 * round++;
        SERVICES.get("shard-a").ask("set " + x + " 200 0 glowstone", "save");
        SERVICES.get("shard-b").ask("set " + x + " 200 9 sea_lantern", "save");
    }

    private static boolean returnsData(String query) {
        return query(query)
                .valueStream()
                .anyMatch(series -> !series.at("/value/1").asText().equals("NaN"));
    }

    private static JsonNode query(String query) {
        return api("query?query=" + URLEncoder.encode(query, UTF_8)).required("result");
    }

    private static JsonNode api(String path) {
        try (InputStream body =
                URI.create("http://" + address + "/api/v1/" + path).toURL().openStream()) {
            return Checkout.JSON.readTree(body).required("data");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
