package dev.chunkyard.snapshot;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.history.Rewind;
import dev.chunkyard.world.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What a rollback changed, or would change. */
public final class Difference {
    /** Some chunks or blocks: how many, and the first few in words. */
    public static final class Tally {
        private static final int EXAMPLES = 10;

        private final List<String> examples = new ArrayList<>();
        private long count;

        public long count() {
            return count;
        }

        public List<String> examples() {
            return List.copyOf(examples);
        }

        private void add(Supplier<String> example) {
            if (count++ < EXAMPLES) examples.add(example.get());
        }
    }

    private record Swap(String from, String to) {}

    private static final int SWAPS_COUNTED = 10_000;
    private static final int SWAPS_SHOWN = 10;

    private final Map<Swap, Long> swaps = new HashMap<>();
    private final Tally newer = new Tally();
    private final Tally skipped = new Tally();
    private final Tally left = new Tally();
    private final Tally cut = new Tally();
    private final Areas areas;
    private long chunks;
    private long blocks;
    private long blockEntities;
    private long biomeCells;
    private long tags;

    Difference(Areas areas) {
        this.areas = areas;
    }

    void add(String dimension, ChunkPos pos, Reversal reversal) {
        switch (reversal) {
            case Reversal.Same same -> addLeft(dimension, pos, same.left());
            case Reversal.Newer _ -> newer.add(() -> "chunk " + pos + " of " + dimension);
            case Reversal.Skipped(String problem) ->
                skipped.add(() -> "chunk " + pos + " of " + dimension + ": " + Names.printable(problem));
            case Reversal.Changed changed -> {
                add(changed.edit());
                addLeft(dimension, pos, changed.left());
                if (!areas.boxes().contains(Box.EVERYWHERE)) addCut(dimension, pos, changed.edit());
            }
        }
    }

    private void addLeft(String dimension, ChunkPos pos, List<Rewind.Left> blocks) {
        for (Rewind.Left block : blocks)
            left.add(() -> place(dimension, pos, block.cell()) + ", by " + Names.printable(block.by()));
    }

    private void addCut(String dimension, ChunkPos pos, ChunkEdit edit) {
        edit.forEachBlock((cell, before, after) -> {
            BlockState state = isCut(pos, cell, after) ? after : isCut(pos, cell, before) ? before : null;
            if (state != null) cut.add(() -> Names.printable(state.name()) + " at " + place(dimension, pos, cell));
        });
    }

    private boolean isCut(ChunkPos pos, int cell, BlockState state) {
        if (!(Halves.other(state) instanceof Halves.Offset other)) return false;
        int x = Cells.worldX(pos, cell) + other.x();
        int z = Cells.worldZ(pos, cell) + other.z();
        return !areas.contains(new ChunkPos(x >> 4, z >> 4), Cells.block(x, Cells.worldY(cell) + other.y(), z));
    }

    private static String place(String dimension, ChunkPos pos, int cell) {
        return Cells.worldX(pos, cell) + "," + Cells.worldY(cell) + "," + Cells.worldZ(pos, cell) + " of " + dimension;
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
    public Tally newer() {
        return newer;
    }

    /** The blocks that keep a change of the player's, since someone else has changed them since. */
    public Tally left() {
        return left;
    }

    /** The blocks that change, and have another half outside the areas. */
    public Tally cut() {
        return cut;
    }

    /** The chunks that cannot be rolled back. */
    public Tally skipped() {
        return skipped;
    }
}
