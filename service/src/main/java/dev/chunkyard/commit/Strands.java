package dev.chunkyard.commit;

import dev.chunkyard.format.ChunkPos;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Splits a batch into strands: changes that share a chunk, the world's tags or a group, and must be judged in order. */
final class Strands {
    private Strands() {}

    /** Each strand's changes, as positions in the batch. A strand is a list of units: a group, or one change. */
    static List<List<List<Integer>>> of(List<Batch.Item> items) {
        List<List<Integer>> units = new ArrayList<>();
        int[] parents = new int[items.size()];
        Map<Optional<ChunkPos>, Integer> firstUnits = new HashMap<>();
        for (int i = 0; i < items.size(); i++) {
            Batch.Item item = items.get(i);
            if (i == 0 || item.group() == 0 || item.group() != items.get(i - 1).group()) {
                parents[units.size()] = units.size();
                units.add(new ArrayList<>(1));
            }
            int unit = units.size() - 1;
            units.getLast().add(i);
            Integer earlier =
                    firstUnits.putIfAbsent(item.ofWorldTags() ? Optional.empty() : Optional.of(item.pos()), unit);
            if (earlier != null) parents[root(parents, unit)] = root(parents, earlier);
        }
        Map<Integer, List<List<Integer>>> strands = new LinkedHashMap<>();
        for (int unit = 0; unit < units.size(); unit++)
            strands.computeIfAbsent(root(parents, unit), _ -> new ArrayList<>(1))
                    .add(units.get(unit));
        return List.copyOf(strands.values());
    }

    private static int root(int[] parents, int unit) {
        int root = unit;
        while (parents[root] != root) root = parents[root];
        return root;
    }
}
