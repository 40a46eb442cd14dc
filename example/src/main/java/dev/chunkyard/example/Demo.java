package dev.chunkyard.example;

import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.disk.Volume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Matcher;
import net.minestom.server.MinecraftServer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** Runs a server and two shards as processes of their own, and shows an edit crossing from one shard to the other. */
@CommandLine.Command(
        name = "./dev demo",
        description = "Run a server and two shards on one world, in a temporary folder.")
public final class Demo implements Callable<Integer> {
    @CommandLine.Parameters(
            arity = "0..1",
            paramLabel = "WORLD",
            description =
                    "A world folder or zip to import. Without one, a world is generated. `cluster` runs three nodes, and kills their leader.")
    private @Nullable Path world;

    @CommandLine.Option(names = "--once", description = "Use free ports, and stop after the edit has crossed.")
    private boolean once;

    @CommandLine.Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    @SuppressWarnings("UnusedVariable")
    private boolean help;

    private final Deque<Child> children = new ConcurrentLinkedDeque<>();

    private Demo() {}

    public static void main(String[] args) {
        System.exit(new CommandLine(new Demo())
                .setExecutionExceptionHandler((e, command, _) -> {
                    command.getErr().println("The demo failed: " + e.getMessage());
                    return 1;
                })
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path data = Files.createTempDirectory("chunkyard-demo");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(data)));
        if (Path.of("cluster").equals(world)) return withCluster(new DemoCluster(data, this::keep));
        Child server = keep(Child.chunkyard("serve", "--data", data.toString(), "--port", "0", "--http-port", "0"));
        Matcher ready = server.expect("Chunkyard is ready: grpc=(\\S+) http=(\\S+)");
        String address = ready.group(1);
        if (world != null
                && keep(Child.chunkyard("import", world.toString(), "--name", "demo", "--server", address))
                                .waitFor()
                        != 0) return 1;

        Child a = shard(address, "shard-a", 25565);
        Child b = shard(address, "shard-b", 25566);
        String portA = a.expect("Shard is ready: port=(\\d+)").group(1);
        String portB = b.expect("Shard is ready: port=(\\d+)").group(1);
        if (world == null)
            System.out.println(
                    "shard-a generates a world: " + a.ask("load -12 -8 11 7").substring(3));
        showAnEditCrossing(a, b);

        System.out.println();
        System.out.println("Join with Minecraft " + MinecraftServer.VERSION_NAME + ": localhost:" + portA
                + " and localhost:" + portB);
        System.out.println("Status page and map: " + ready.group(2));
        System.out.println("Commands take: --server " + address);
        if (once) return 0;
        System.out.println("Ctrl-C stops the demo and removes its world.");
        return server.waitFor();
    }

    private int withCluster(DemoCluster cluster) throws IOException, InterruptedException {
        cluster.printStatus();
        Child a = shard(cluster.addresses(), "shard-a", 25565);
        Child b = shard(cluster.addresses(), "shard-b", 25566);
        String portA = a.expect("Shard is ready: port=(\\d+)").group(1);
        String portB = b.expect("Shard is ready: port=(\\d+)").group(1);
        a.ask("load -2 -2 1 1");
        a.ask("save");

        String killed = cluster.killLeader();
        System.out.println("\nNode " + killed + " led, and has been killed.");
        showAnEditCrossing(a, b);
        cluster.printStatus();
        System.out.println("\nNode " + killed + " comes back with an empty disk.");
        cluster.restartEmpty(killed);
        cluster.printStatus();

        System.out.println("\nJoin with Minecraft " + MinecraftServer.VERSION_NAME + ": localhost:" + portA
                + " and localhost:" + portB);
        System.out.println("Commands take: --server " + cluster.addresses());
        if (once) return 0;
        System.out.println("Ctrl-C stops the demo and removes its world.");
        return a.waitFor();
    }

    private static void showAnEditCrossing(Child a, Child b) throws IOException, InterruptedException {
        // The lamp and the place that it lights are in different regions.
        System.out.println("shard-b sees at -1 200 0: " + b.ask("get -1 200 0").substring(3));
        b.ask("get 0 200 0");
        System.out.println("shard-a sets glowstone at 0 200 0");
        a.ask("set 0 200 0 glowstone");
        long deadline = System.nanoTime() + Duration.ofSeconds(60).toNanos();
        while (!b.ask("get -1 200 0").contains("light=14")
                || !b.ask("get 0 200 0").contains("glowstone light=15")) {
            if (System.nanoTime() - deadline > 0) throw new IOException("the edit did not reach shard-b");
            Thread.sleep(10);
        }
        System.out.println("shard-b sees at 0 200 0: " + b.ask("get 0 200 0").substring(3));
        System.out.println("shard-b sees at -1 200 0: " + b.ask("get -1 200 0").substring(3));
        // Players spawn on the highest block there.
        a.ask("set 0 200 0 air");
    }

    private Child shard(String server, String name, int port) throws IOException {
        return keep(new Child(
                Shard.class.getName(),
                Map.of(
                        "CHUNKYARD_SERVER",
                        server,
                        "SHARD_NAME",
                        name,
                        "SHARD_PORT",
                        once ? "0" : String.valueOf(port))));
    }

    private Child keep(Child child) {
        children.push(child);
        return child;
    }

    /** Ctrl-C stops the server too, and a shard would wait for it to come back. The world is of no more use anyway. */
    private void cleanUp(Path data) {
        children.forEach(Child::kill);
        try {
            new Volume(new LocalDisk()).deleteTree(data);
        } catch (IOException e) {
            System.err.println("Could not remove " + data + ": " + e);
        }
    }
}
