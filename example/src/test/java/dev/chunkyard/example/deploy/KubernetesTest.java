package dev.chunkyard.example.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.net.HostAndPort;
import dev.chunkyard.cli.Main;
import dev.chunkyard.peer.Peer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.server.Version;
import dev.chunkyard.testkit.Authority;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.openshift.api.model.monitoring.v1.PodMonitor;
import io.fabric8.openshift.api.model.monitoring.v1.ServiceMonitor;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class KubernetesTest {
    private static final String SERVER = "base/statefulset.yaml";
    private static final String SHARDS = "components/shards/shards.yaml";

    @TempDir
    Path folder;

    @Test
    void everyFileIsInAKustomizationAndParsesStrictly() throws IOException {
        List<String> files = Checkout.filesIn(Manifests.FOLDER);
        List<String> named = new ArrayList<>();
        for (String file : files) {
            if (!file.endsWith("/kustomization.yaml")) continue;
            String here = file.substring(0, file.lastIndexOf('/') + 1);
            JsonNode kustomization = Checkout.yaml(file);
            named.add(file);
            Checkout.strings(kustomization.at("/configMapGenerator/0/files")).forEach(data -> named.add(here + data));
            List<String> parts = new ArrayList<>(Checkout.strings(kustomization.path("resources")));
            parts.addAll(kustomization.path("patches").findValuesAsText("path"));
            for (String part : parts) {
                if (part.endsWith(".yaml")) {
                    named.add(here + part);
                    assertThat(Checkout.documents(here + part))
                            .map(Manifests::parse)
                            .isNotEmpty();
                } else
                    assertThat(Checkout.ROOT.resolve(here + part + "/kustomization.yaml"))
                            .exists();
            }
        }
        assertThat(named).containsExactlyInAnyOrderElementsOf(files);
    }

    @Test
    void aMisspeltFieldDoesNotParse() {
        JsonNode server = Checkout.yaml(Manifests.FOLDER + SERVER);
        server.withObject("/spec/template/spec/containers/0/livenessProbe").put("periodSecond", 1);
        assertThatThrownBy(() -> Manifests.parse(server)).hasMessageContaining("periodSecond");
    }

    @Test
    void theImagesAreThoseOfThisRelease() {
        assertThat(Checkout.yaml(Manifests.FOLDER + "kustomization.yaml").findValuesAsText("newTag"))
                .containsOnly(Version.NUMBER);
    }

    @Test
    void oneServerOwnsAVolumeThatOutlivesIt() {
        var server = Manifests.read(StatefulSet.class, SERVER).getSpec();
        assertThat(server.getReplicas()).isOne();
        var retention = server.getPersistentVolumeClaimRetentionPolicy();
        assertThat(List.of(retention.getWhenDeleted(), retention.getWhenScaled()))
                .containsOnly("Retain");
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "the pod's command needs a POSIX shell")
    void eachPodOfAGrowingClusterHasSettingsThatTheServerTakes() throws Exception {
        var cluster = Manifests.read(StatefulSet.class, SERVER, "components/cluster/server.yaml")
                .getSpec();
        Files.writeString(folder.resolve("zone"), "filed\n");
        for (int pod : List.of(0, 2, 3, 10)) {
            String name = "chunkyard-" + pod;
            Map<String, String> environment =
                    environmentOf(container(cluster.getTemplate()), name, pod == 3 ? "labelled" : "");

            assertThat(Peer.list(environment.get("CHUNKYARD_CLUSTER_PEERS")))
                    .allSatisfy(peer -> {
                        assertThat(peer.address().getHost())
                                .isEqualTo(peer.name() + "." + cluster.getServiceName() + ".chunkyard.svc");
                        assertThat(peer.address().getPort()).isEqualTo(port(cluster.getTemplate(), "peers"));
                    })
                    .map(Peer::name)
                    .containsOnly("chunkyard-0", "chunkyard-1", "chunkyard-2", name);
            assertThat(environment).containsEntry("CHUNKYARD_CLUSTER_ZONE", pod == 3 ? "labelled" : "filed");
            assertThat(new ServerConfig(null, environment, Map.of()).data()).isEqualTo(folder);
        }
    }

    /** Runs a pod's command with `env` in place of the server. */
    private Map<String, String> environmentOf(Container container, String pod, String zone) throws Exception {
        List<String> command = new ArrayList<>(container.getCommand());
        assertThat(command.set(command.size() - 1, "env")).isEqualTo("chunkyard");
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().keySet().retainAll(List.of("PATH"));
        builder.environment().put("CHUNKYARD_DATA", folder.toString());
        Map<String, String> fields = Map.of(
                "metadata.name",
                pod,
                "metadata.namespace",
                "chunkyard",
                "metadata.labels['topology.kubernetes.io/zone']",
                zone);
        for (var variable : container.getEnv()) {
            builder.environment()
                    .put(
                            variable.getName(),
                            variable.getValue() != null
                                    ? variable.getValue().replace("$(NAMESPACE)", "chunkyard")
                                    : fields.get(variable.getValueFrom()
                                            .getFieldRef()
                                            .getFieldPath()));
        }
        Map<String, String> environment = new HashMap<>();
        try (var lines = builder.start().inputReader()) {
            lines.lines().map(line -> line.split("=", 2)).forEach(pair -> environment.put(pair[0], pair[1]));
        }
        return environment;
    }

    /** Before 1.32, the default policy of a CSI driver applies {@code fsGroup} only to a ReadWriteOnce volume. */
    @Test
    void theServerMayWriteToItsVolume() {
        var server = Manifests.read(StatefulSet.class, SERVER).getSpec();
        var user = server.getTemplate().getSpec().getSecurityContext();
        assertThat(user.getFsGroup()).isNotNull().isEqualTo(user.getRunAsGroup());
        assertThat(server.getVolumeClaimTemplates().getFirst().getSpec().getAccessModes())
                .containsExactly("ReadWriteOnce");
    }

    @Test
    void podsKeepToTheRestrictedProfile() {
        for (PodTemplateSpec pod : List.of(server(), shard())) {
            assertThat(pod.getSpec().getSecurityContext().getRunAsNonRoot()).isTrue();
            assertThat(pod.getSpec().getSecurityContext().getSeccompProfile().getType())
                    .isEqualTo("RuntimeDefault");
            assertThat(pod.getSpec().getVolumes()).allMatch(volume -> volume.getHostPath() == null);
            var container = container(pod).getSecurityContext();
            assertThat(container.getAllowPrivilegeEscalation()).isFalse();
            assertThat(container.getCapabilities().getDrop()).containsExactly("ALL");
        }
    }

    @Test
    void servicesThePolicyAndTheMonitorsFindTheirPods() {
        List<Service> services = Checkout.documents(Manifests.FOLDER + "base/services.yaml").stream()
                .map(document -> (Service) Manifests.parse(document))
                .toList();
        for (Service service : services) {
            assertThat(server().getMetadata().getLabels())
                    .containsAllEntriesOf(service.getSpec().getSelector());
            service.getSpec()
                    .getPorts()
                    .forEach(port -> assertThat(
                                    port(server(), port.getTargetPort().getStrVal()))
                            .isEqualTo(port.getPort()));
        }

        var policy =
                Manifests.read(NetworkPolicy.class, "base/networkpolicy.yaml").getSpec();
        assertThat(server().getMetadata().getLabels())
                .containsAllEntriesOf(policy.getPodSelector().getMatchLabels());
        assertThat(shard().getMetadata().getLabels())
                .containsAllEntriesOf(policy.getIngress()
                        .getFirst()
                        .getFrom()
                        .getFirst()
                        .getPodSelector()
                        .getMatchLabels());

        List<JsonNode> monitors = Checkout.documents(Manifests.FOLDER + "components/monitoring/monitors.yaml");
        var ofServer = ((ServiceMonitor) Manifests.parse(monitors.getFirst())).getSpec();
        assertThat(services)
                .map(service -> service.getMetadata().getLabels())
                .filteredOn(labels -> labels.entrySet()
                        .containsAll(ofServer.getSelector().getMatchLabels().entrySet()))
                .map(labels -> labels.get(ofServer.getJobLabel()))
                .containsExactly("chunkyard");
        var ofShards = ((PodMonitor) Manifests.parse(monitors.getLast())).getSpec();
        assertThat(shard().getMetadata().getLabels())
                .containsAllEntriesOf(ofShards.getSelector().getMatchLabels());
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "the image's scripts need a POSIX shell")
    void theServerPassesItsProbesOnAFullDisk() throws Exception {
        try (LocalProcesses node = new LocalProcesses(folder)) {
            fillVolumes(node, server().getSpec());
            Running server =
                    node.start(Workload.fromPod(container(server())).with(Map.of("CHUNKYARD_DISK_RESERVE", "1000T")));

            passProbes(server, server());
            assertThat(server.get(port(server(), "http"), "/metrics")).contains("chunkyard_writable 0");
            assertThat(server.stop()).as(server.log()).isZero();
        }
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "the image's scripts need a POSIX shell")
    void aShardSavesOverTls() throws Exception {
        PodTemplateSpec serverPod = server("components/tls/server.yaml");
        PodTemplateSpec shardPod = shard("components/tls/shards.yaml");
        try (LocalProcesses node = new LocalProcesses(folder)) {
            fillVolumes(node, serverPod.getSpec(), shardPod.getSpec());
            Running server = node.start(Workload.fromPod(container(serverPod)));
            passProbes(server, serverPod);
            Running shard = node.start(Workload.fromPod(container(shardPod)));
            passProbes(shard, shardPod);

            shard.ask("set 0 200 0 stone", "save");
            assertThat(shard.get(port(shardPod, "metrics"), "/metrics"))
                    .containsPattern("chunkyard_client_save_seconds_count [1-9]");
            assertThat(server.get(port(serverPod, "http"), "/metrics")).contains("chunkyard_certificate_expiry");
        }
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "the image's scripts need a POSIX shell")
    void aShardWithoutItsSecretEndsSoThatItIsStartedAgain() throws Exception {
        try (LocalProcesses node = new LocalProcesses(folder)) {
            var _ = node.port("chunkyard", port(server(), "grpc"));
            Running shard = node.start(Workload.fromPod(container(shard())));
            assertThat(shard.awaitExit()).isOne();
            assertThat(shard.log()).contains("shard.token");
        }
    }

    /** Makes the Secrets as docs/operations.md does, and puts them and the ConfigMap where the pods ask for them. */
    private void fillVolumes(LocalProcesses node, PodSpec... pods) throws Exception {
        Path tokens = folder.resolve("tokens.yaml");
        Path token = folder.resolve("shard.token");
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        String[] command = {"token", "shards", "--write=demo", "--tokens-file=" + tokens, "--out=" + token};
        assertThat(Main.run(nowhere, nowhere, command)).isZero();
        Authority authority = new Authority(folder, "ca");
        Authority.Identity identity = authority.issue("chunkyard");
        Map<String, Map<String, Path>> sources = Map.of(
                "chunkyard-config",
                        Map.of("chunkyard.yaml", Checkout.ROOT.resolve(Manifests.FOLDER + "base/chunkyard.yaml")),
                "chunkyard-tokens", Map.of("tokens.yaml", tokens),
                "chunkyard-shard-token", Map.of("shard.token", token),
                "chunkyard-tls",
                        Map.of(
                                "tls.crt",
                                identity.certificate(),
                                "tls.key",
                                identity.key(),
                                "ca.crt",
                                authority.certificate()));
        for (PodSpec pod : pods) {
            for (Volume volume : pod.getVolumes()) {
                if (volume.getEmptyDir() != null) continue;
                String source = volume.getSecret() != null
                        ? volume.getSecret().getSecretName()
                        : volume.getConfigMap().getName();
                for (var file : sources.get(source).entrySet())
                    Files.copy(file.getValue(), node.volume(volume.getName()).resolve(file.getKey()));
            }
        }
    }

    private static void passProbes(Running running, PodTemplateSpec pod) throws IOException {
        Container container = container(pod);
        running.await("pass its startup probe", () -> {
            probe(running, pod, container.getStartupProbe());
            return true;
        });
        if (container.getReadinessProbe() != null) probe(running, pod, container.getReadinessProbe());
        if (container.getLivenessProbe() != null) probe(running, pod, container.getLivenessProbe());
    }

    private static void probe(Running running, PodTemplateSpec pod, Probe probe) throws IOException {
        if (probe.getHttpGet() != null) {
            running.get(
                    port(pod, probe.getHttpGet().getPort().getStrVal()),
                    probe.getHttpGet().getPath());
        } else {
            var address = HostAndPort.fromString(
                    running.address(port(pod, probe.getTcpSocket().getPort().getStrVal())));
            new Socket(address.getHost(), address.getPort()).close();
        }
    }

    private static int port(PodTemplateSpec pod, String name) {
        return container(pod).getPorts().stream()
                .filter(port -> port.getName().equals(name))
                .findFirst()
                .orElseThrow()
                .getContainerPort();
    }

    private static Container container(PodTemplateSpec pod) {
        assertThat(pod.getSpec().getContainers()).hasSize(1);
        return pod.getSpec().getContainers().getFirst();
    }

    private static PodTemplateSpec server(String... patches) {
        return Manifests.read(StatefulSet.class, SERVER, patches).getSpec().getTemplate();
    }

    private static PodTemplateSpec shard(String... patches) {
        return Manifests.read(Deployment.class, SHARDS, patches).getSpec().getTemplate();
    }
}
