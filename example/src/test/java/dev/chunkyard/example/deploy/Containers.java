package dev.chunkyard.example.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.Capability;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.startupcheck.OneShotStartupCheckStrategy;
import org.testcontainers.containers.wait.strategy.AbstractWaitStrategy;

/** Runs workloads as containers of the Dockerfile's images, confined as Compose and Kubernetes confine them. */
final class Containers implements Driver {
    private final DockerClient engine = DockerClientFactory.instance().client();
    private final Network network = Network.newNetwork();
    private final Map<String, String> volumes = new HashMap<>();
    private final List<GenericContainer<?>> containers = new ArrayList<>();

    Containers(Path folder) throws IOException, InterruptedException {
        for (String target : List.of("server", "shard")) build(target, folder);
    }

    /** Returns the image's name. Uses the docker command, since the Dockerfile needs BuildKit and Testcontainers cannot drive that. */
    @CanIgnoreReturnValue
    static String build(String target, Path folder) throws IOException, InterruptedException {
        Path log = folder.resolve(target + ".log");
        Process build = new ProcessBuilder(
                        "docker", "build", "-f", "deploy/Dockerfile", "--target", target, "-t", tag(target), ".")
                .directory(Checkout.ROOT.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        assertThat(build.waitFor()).as(Files.readString(log)).isZero();
        return tag(target);
    }

    static boolean areAvailable() {
        return Programs.isInstalled("docker") && DockerClientFactory.instance().isDockerAvailable();
    }

    @Override
    public Running start(Workload workload) {
        GenericContainer<?> container =
                define(workload).withExposedPorts(workload.ports().toArray(Integer[]::new));
        container.start();
        return new Contained(workload, container);
    }

    @Override
    public void run(Workload workload) {
        define(workload)
                .withStartupCheckStrategy(new OneShotStartupCheckStrategy().withTimeout(Running.PATIENCE))
                .start();
    }

    @Override
    public void close() {
        containers.forEach(GenericContainer::stop);
        volumes.values().forEach(volume -> engine.removeVolumeCmd(volume).exec());
        network.close();
    }

    private static String tag(String target) {
        return "chunkyard-" + target + ":scenario";
    }

    private GenericContainer<?> define(Workload workload) {
        List<Bind> binds = new ArrayList<>();
        workload.mounts().forEach((path, name) -> binds.add(Bind.parse(volume(name) + ":" + path)));
        GenericContainer<?> container =
                new GenericContainer<>(tag(workload.image().target()));
        container
                .withNetwork(network)
                .withNetworkAliases(workload.name())
                .withEnv(workload.environment())
                .withTmpFs(Map.of("/tmp", "exec,mode=1777"))
                .withCreateContainerCmdModifier(create -> create.withEntrypoint(workload.command())
                        .withStdinOpen(true)
                        .getHostConfig()
                        .withBinds(binds)
                        .withReadonlyRootfs(true)
                        .withCapDrop(Capability.ALL)
                        .withMemory(1L << 30))
                .waitingFor(new AbstractWaitStrategy() {
                    @Override
                    protected void waitUntilReady() {
                        // The scenario waits, in the same way for both drivers.
                    }
                });
        containers.add(container);
        return container;
    }

    private String volume(String name) {
        return volumes.computeIfAbsent(
                name, _ -> engine.createVolumeCmd().exec().getName());
    }

    private final class Contained extends Running {
        private final GenericContainer<?> container;
        private Process attachment;

        Contained(Workload workload, GenericContainer<?> container) {
            super(workload);
            this.container = container;
        }

        @Override
        String address(int port) {
            return container.getHost() + ":" + container.getMappedPort(port);
        }

        @Override
        String log() {
            return container.getLogs();
        }

        /** The attachment ends with the container. */
        @Override
        OutputStream input() throws IOException {
            if (attachment == null) {
                attachment = new ProcessBuilder("docker", "attach", "--sig-proxy=false", container.getContainerId())
                        .redirectOutput(Redirect.DISCARD)
                        .redirectError(Redirect.DISCARD)
                        .start();
            }
            return attachment.getOutputStream();
        }

        @Override
        Result exec(List<String> command) throws IOException, InterruptedException {
            var result = container.execInContainer(command.toArray(String[]::new));
            return new Result(result.getExitCode(), result.getStdout() + result.getStderr());
        }

        @Override
        int stop() {
            return signal("TERM");
        }

        @Override
        boolean isAlive() {
            return container.isRunning();
        }

        @Override
        void kill() {
            var _ = signal("KILL");
        }

        private int signal(String name) {
            engine.killContainerCmd(container.getContainerId()).withSignal(name).exec();
            return awaitExit();
        }

        @Override
        int awaitExit() {
            return engine.waitContainerCmd(container.getContainerId())
                    .start()
                    .awaitStatusCode(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
    }
}
