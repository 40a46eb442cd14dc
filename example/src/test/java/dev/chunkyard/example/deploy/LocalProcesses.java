package dev.chunkyard.example.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import dev.chunkyard.server.ServerConfig;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs workloads as processes, with the image's own launcher and scripts over this class path.
 *
 * <p>Each gets a folder that stands for its root, with links to the volumes that it mounts. Its paths move into that
 * folder and its ports to free ones on loopback; all else is as the deployment says. A server that starts again gets
 * another address, as a pod does.
 */
final class LocalProcesses implements Driver {
    private static final String LOOPBACK = "127.0.0.1";

    private final Path folder;
    private final Path image;
    private final Path hosts;
    private final Map<String, Integer> ports = new HashMap<>();
    private final List<Process> processes = new ArrayList<>();

    LocalProcesses(Path folder) throws IOException {
        this.folder = folder;
        image = folder.resolve("image");
        hosts = folder.resolve("hosts");
        copy("service/src/dist/bin", "bin");
        copy("service/src/dist/libexec", "libexec");
        copy("deploy/docker", "bin");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes()
                .put(
                        Attributes.Name.CLASS_PATH,
                        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                                .filter(entry -> !entry.isEmpty() && !entry.contains("chunkyard-testkit"))
                                .map(entry -> Path.of(entry).toUri().toString())
                                .collect(Collectors.joining(" ")));
        Path jar = Files.createDirectories(image.resolve("lib")).resolve("class-path.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    }

    Path volume(String name) throws IOException {
        return Files.createDirectories(folder.resolve("volumes").resolve(name));
    }

    /** The free port that stands for a workload's port. It is below the range that outgoing connections take from. */
    int port(String workload, int port) {
        return ports.computeIfAbsent(workload + ":" + port, _ -> {
            while (true) {
                int candidate = ThreadLocalRandom.current().nextInt(10_000, 25_000);
                if (!ports.containsValue(candidate) && canListen(LOOPBACK, candidate)) return candidate;
            }
        });
    }

    @Override
    public Running start(Workload workload) throws IOException {
        return new Local(workload);
    }

    @Override
    public void run(Workload workload) throws IOException {
        Local local = new Local(workload);
        assertThat(local.awaitExit()).as(local.log()).isZero();
    }

    @Override
    public void close() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }

    private void copy(String from, String to) throws IOException {
        Path target = Files.createDirectories(image.resolve(to));
        for (String name : Checkout.filesIn(from)) {
            Path file = Checkout.ROOT.resolve(name);
            assertThat(Files.copy(file, target.resolve(file.getFileName()))
                            .toFile()
                            .setExecutable(true))
                    .isTrue();
        }
    }

    private static boolean canListen(String address, int port) {
        try (var _ = new ServerSocket(port, 1, InetAddress.ofLiteral(address))) {
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    private final class Local extends Running {
        private final Path root;
        private final Map<String, String> environment = new HashMap<>();
        private final Process process;

        Local(Workload workload) throws IOException {
            super(workload);
            root = Files.createTempDirectory(folder, workload.name());
            link("/opt/chunkyard", image);
            for (var mount : workload.mounts().entrySet()) link(mount.getKey(), volume(mount.getValue()));
            workload.environment().forEach((name, value) -> environment.put(name, rooted(value)));
            if (workload.command().contains("serve")) moveServer();
            if (workload.image().target().equals("shard")) moveShard();
            String java = System.getProperty("java.home");
            environment.put("JAVA_HOME", java);
            environment.put("PATH", image.resolve("bin") + ":" + java + "/bin:" + System.getenv("PATH"));
            environment.put(
                    "JAVA_TOOL_OPTIONS",
                    "-Xmx768m -XX:TieredStopAtLevel=1 -Dnetworkaddress.cache.ttl=0"
                            + " -Dsun.net.inetaddr.ttl=0 \"-Djdk.net.hosts.file=" + hosts + "\"");
            process = builder(workload.command())
                    .redirectOutput(root.resolve("log").toFile())
                    .start();
            processes.add(process);
        }

        /** Reads the settings as they are written first, so that those which would be refused in a container fail. */
        private void moveServer() throws IOException {
            int flag = workload.command().indexOf("--config");
            Path file = flag < 0 ? null : Path.of(rooted(workload.command().get(flag + 1)));
            ServerConfig written = new ServerConfig(file, environment, Map.of());
            assertThat(List.of(written.address(), written.httpAddress()))
                    .allMatch(address -> address.getAddress().isAnyLocalAddress(), "other containers can reach it");
            assertThat(written.data()).as("the data folder is a volume").isSymbolicLink();

            int port = port(workload.name(), written.address().getPort());
            // macOS has only the one loopback address.
            String host = Files.exists(hosts) && canListen("127.0.0.2", port) ? "127.0.0.2" : LOOPBACK;
            Files.writeString(hosts, host + " " + workload.name() + "\n" + LOOPBACK + " localhost\n");
            environment.put("CHUNKYARD_HOST", host);
            environment.put("CHUNKYARD_PORT", String.valueOf(port));
            environment.put("CHUNKYARD_SERVER", workload.name() + ":" + port);
            environment.put("CHUNKYARD_HTTP_HOST", LOOPBACK);
            movePort("CHUNKYARD_HTTP_PORT", written.httpAddress().getPort());
        }

        private void moveShard() {
            HostAndPort server = HostAndPort.fromString(environment.get("CHUNKYARD_SERVER"));
            assertThat(ports).as("the ports that are served").containsKey(server.toString());
            environment.put("CHUNKYARD_SERVER", server.getHost() + ":" + ports.get(server.toString()));
            environment.put("SHARD_HOST", LOOPBACK);
            movePort("SHARD_PORT", workload.image().ports().getFirst());
            movePort("SHARD_METRICS_PORT", Integer.parseInt(environment.get("SHARD_METRICS_PORT")));
        }

        private void movePort(String variable, int port) {
            environment.put(variable, String.valueOf(port(workload.name(), port)));
        }

        private void link(String path, Path target) throws IOException {
            Path link = Path.of(rooted(path));
            Files.createDirectories(link.getParent());
            Files.createSymbolicLink(link, target);
        }

        private String rooted(String value) {
            if (value.startsWith("@")) return "@" + rooted(value.substring(1));
            return value.startsWith("/") ? root + value : value;
        }

        /** Through env, since a ProcessBuilder looks for its program on this process's PATH. */
        private ProcessBuilder builder(List<String> command) {
            ProcessBuilder builder = new ProcessBuilder(
                            Stream.concat(Stream.of("env"), command.stream().map(this::rooted))
                                    .toList())
                    .directory(root.toFile())
                    .redirectErrorStream(true);
            builder.environment().clear();
            builder.environment().putAll(environment);
            return builder;
        }

        @Override
        int awaitExit() {
            return process.onExit()
                    .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join()
                    .exitValue();
        }

        @Override
        String address(int port) {
            assertThat(ports).as("the ports that are served").containsKey(workload.name() + ":" + port);
            return LOOPBACK + ":" + port(workload.name(), port);
        }

        @Override
        String log() throws IOException {
            return new String(Files.readAllBytes(root.resolve("log")), UTF_8);
        }

        @Override
        OutputStream input() {
            return process.getOutputStream();
        }

        @Override
        Result exec(List<String> command) throws IOException, InterruptedException {
            Process other = builder(command).start();
            processes.add(other);
            String output = new String(other.getInputStream().readAllBytes(), UTF_8);
            return new Result(other.waitFor(), output);
        }

        @Override
        int stop() {
            process.toHandle().destroy();
            return awaitExit();
        }

        @Override
        boolean isAlive() {
            return process.isAlive();
        }

        @Override
        void kill() {
            process.destroyForcibly().onExit().join();
        }
    }
}
