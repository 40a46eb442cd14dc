package dev.chunkyard.example;

import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.IntUnaryOperator;
import net.minestom.server.coordinate.BlockVec;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;

/** Commands typed at a shard. Each is answered by one line that starts with "ok" or "error". */
final class ShardConsole {
    private static final String USAGE = "set X Y Z BLOCK | get X Y Z | load X1 Z1 X2 Z2 (in chunks) | save";

    private final InstanceContainer world;

    ShardConsole(InstanceContainer world) {
        this.world = world;
    }

    /** Returns at the end of the input. */
    void run() throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            try {
                System.out.println("ok " + answer(List.of(line.strip().split("\\s+", -1))));
            } catch (RuntimeException e) {
                System.out.println("error "
                        + (e instanceof CompletionException && e.getCause() != null ? e.getCause() : e).getMessage());
            }
        }
    }

    private String answer(List<String> words) {
        IntUnaryOperator number = i -> Integer.parseInt(words.get(i));
        return switch (words.getFirst() + "/" + words.size()) {
            case "set/5" -> {
                Block block = requireNonNull(Block.fromState(words.get(4)), "there is no such block");
                world.setBlock(number.applyAsInt(1), number.applyAsInt(2), number.applyAsInt(3), block);
                yield "set";
            }
            case "get/4" -> {
                BlockVec at = new BlockVec(number.applyAsInt(1), number.applyAsInt(2), number.applyAsInt(3));
                world.loadChunk(at).join();
                yield world.getBlock(at).state() + " light="
                        + world.getBlockLight(at.blockX(), at.blockY(), at.blockZ()) + " sky="
                        + world.getSkyLight(at.blockX(), at.blockY(), at.blockZ());
            }
            case "load/5" -> {
                List<CompletableFuture<Chunk>> loads = new ArrayList<>();
                for (int x = number.applyAsInt(1); x <= number.applyAsInt(3); x++) {
                    for (int z = number.applyAsInt(2); z <= number.applyAsInt(4); z++) loads.add(world.loadChunk(x, z));
                }
                yield loads.stream()
                                .filter(load -> load.join().getSections().stream()
                                        .anyMatch(section ->
                                                !section.blockPalette().isEmpty()))
                                .count()
                        + " chunks with blocks";
            }
            case "save/1" -> {
                world.saveChunksToStorage().join();
                yield "saved";
            }
            default -> throw new IllegalArgumentException("commands: " + USAGE);
        };
    }
}
