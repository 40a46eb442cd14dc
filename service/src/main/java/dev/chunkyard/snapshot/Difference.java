package dev.chunkyard.snapshot;

import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.world.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a rollback changed, or would change. */
public final class Difference {
    /** Some chunks: how many, and the first few in words. */
    public static final class Chunks {
        private static final int EXAMPLES = 10;

        private final List<String> examples = new ArrayList<>();
        private long count;

        public long count() {
            return count;
        }

        public List<String> examples() {
            return List.copyOf(examples);
        }

        private void add(String example) {
            if (count++ < EXAMPLES) examples.add(example);
        }
    }

    private record Swap(String from, String to) {}

    private static final int SWAPS_COUNTED = 10_000;
    private static final int SWAPS_SHOWN = 10;

    private final Map<Swap, Long> swaps = new HashMap<>();
    private final Chunks newer = new Chunks();
    private final Chunks skipped = new Chunks();
    private long chunks;
    private long blocks;
    private long blockEntities;
    private long biomeCells;
    private long tags;

    Difference() {}

    void add(String dimension, ChunkPos pos, Reversal reversal) {
        switch (reversal) {
            case Reversal.Same _ -> {}
            case Reversal.Newer _ -> newer.add("chunk " + pos + " of " + dimension);
            case Reversal.Skipped(String problem) ->
                skipped.add("chunk " + pos + " of " + dimension + ": " + Names.printable(problem));
            case Reversal.Changed changed -> add(changed.edit());
        }
    }

    private void add(ChunkEdit edit) {
        chunks++;
        blockEntities += edit.entities().size();
        tags += edit.tags().size();
        for (ChunkEdit.SectionEdit section : edit.sections()) {
            blocks += section.blocks().size();
            biomeCells += section.biomes().size();
            section.blocks().forEachRun((start, end, before, after) -> {
                Swap swap = new Swap(before.name(), after.name());
                if (swaps.size() < SWAPS_COUNTED || swaps.containsKey(swap))
                    swaps.merge(swap, (long) (end - start), Long::sum);
            });
        }
    }

    public long chunks() {
        return chunks;
    }

    public long blocks() {
        return blocks;
    }

    public long blockEntities() {
        return blockEntities;
    }

    public long biomeCells() {
        return biomeCells;
    }

    public long tags() {
        return tags;
    }

    /** The most frequent changes of block, as {@code from -> to}. */
    public Map<String, Long> commonest() {
        Map<String, Long> top = new LinkedHashMap<>();
        swaps.entrySet().stream()
                .sorted(Map.Entry.<Swap, Long>comparingByValue().reversed())
                .limit(SWAPS_SHOWN)
                .forEach(swap ->
                        top.put(swap.getKey().from() + " -> " + swap.getKey().to(), swap.getValue()));
        return top;
    }

    /** The chunks that the snapshot does not have, which are kept. */
    public Chunks newer() {
        return newer;
    }

    /** The chunks that cannot be rolled back. */
    public Chunks skipped() {
        return skipped;
    }
}
