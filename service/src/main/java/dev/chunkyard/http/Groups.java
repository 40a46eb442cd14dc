package dev.chunkyard.http;

import dev.chunkyard.command.Question;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the page shows among the groups. The lists come from each group's leader, which alone knows of leases and shards,
 * or else from this node's copy. A map or a history comes only from this node's copy.
 */
final class Groups {
    /** A group that is open here. */
    record Copy(PlacementTable placement, StatusApi status, MapApi map, HistoryApi history) {}

    /** In place of a map: the nodes with a copy, and the page of the one that leads. */
    record Elsewhere(
            List<String> nodes, String leader, @Nullable String page) {}

    private record Membership(String self, @Nullable String page, OtherNodes others) {}

    private record Gathered(List<Part> parts, List<Integer> silent) {}

    /** By number. Empty while the worlds are not open: the listener starts before them, and stops after them. */
    private final Map<Integer, Copy> copies = new ConcurrentSkipListMap<>();

    private volatile @Nullable Membership membership;
    private volatile @Nullable BackupWatch backup;

    Closeable add(Copy copy) {
        int number = copy.placement().firstSlot();
        copies.put(number, copy);
        return () -> copies.remove(number, copy);
    }

    void join(String self, @Nullable String page, Peers peers) {
        membership = new Membership(self, page, new OtherNodes(self, peers));
    }

    void watch(BackupWatch watch) {
        backup = watch;
    }

    Summary summary(Query query) throws IOException {
        Gathered all = gather(query.wanted());
        return Summary.of(query.mayReadAll(), all.silent(), all.parts());
    }

    /** Null if there is none. With one group it is this node's, whether or not it leads. */
    BackupWatch.@Nullable Health backup(boolean ofAllNodes) throws IOException {
        if (!(backup instanceof BackupWatch watch)) return null;
        if (!ofAllNodes) return watch.health();
        return gather(Wanted.NOTHING).parts().stream()
                .collect(Collectors.toMap(Part::node, part -> part, (first, _) -> first))
                .values()
                .stream()
                .map(Part::backup)
                .filter(Objects::nonNull)
                .reduce(BackupWatch.Health::and)
                .orElseGet(watch::health);
    }

    /** A map's opening, or an {@link Elsewhere}. */
    Object open(Query query) throws IOException {
        String world = query.worldName();
        if (find(world).orElse(null) instanceof Copy copy) return copy.map().open(query);
        Gathered all = gather(new Wanted(query.readable(), world, world));
        for (Part part : all.parts()) {
            if (part.lists().hasWorld() && membership instanceof Membership member)
                return new Elsewhere(member.others().holders(part.group()), part.node(), part.page());
        }
        if (all.silent().isEmpty()) throw Query.noWorld(world);
        throw Refusal.overloaded("world " + Names.quote(world) + " is in none of the groups that answer");
    }

    Copy copyFor(Query query) {
        String world = query.worldName();
        return find(world)
                .orElseThrow(() -> numbers().size() == 1 && copies.isEmpty()
                        ? notOpen()
                        : new Refusal(Refusal.Kind.NO_WORLD, "this node has no copy of world " + Names.quote(world)));
    }

    /** For another node's page. */
    String answer(int group, Question.Page question) throws IOException {
        if (!(copies.get(group) instanceof Copy copy)) throw new IOException("its worlds are not open now");
        return OtherNodes.write(part(copy, OtherNodes.read(question)));
    }

    private Optional<Copy> find(String world) {
        return copies.values().stream()
                .filter(copy -> copy.placement().has(world))
                .findAny();
    }

    /** Of all groups. One whose nodes are all away begins where the one before it ends. */
    private List<Integer> numbers() {
        Stream<Integer> own = copies.values().stream()
                .flatMap(copy ->
                        Stream.of(copy.placement().firstSlot(), copy.placement().endSlot()));
        Stream<Integer> others =
                membership instanceof Membership member ? member.others().bounds() : Stream.of();
        return Stream.concat(Stream.of(0), Stream.concat(own, others))
                .filter(slot -> slot < Slots.COUNT)
                .distinct()
                .toList();
    }

    private Gathered gather(Wanted wanted) throws IOException {
        if (copies.get(0) instanceof Copy only && only.placement().isWhole())
            return new Gathered(List.of(part(only, wanted)), List.of());
        if (!(membership instanceof Membership member)) throw notOpen();
        Map<Integer, CompletableFuture<Optional<Part>>> asked = new TreeMap<>();
        for (int group : numbers()) {
            asked.put(
                    group,
                    CompletableFuture.supplyAsync(
                            () -> Optional.ofNullable(member.others().ask(group, wanted)), Thread::startVirtualThread));
        }
        List<Part> parts = new ArrayList<>();
        List<Integer> silent = new ArrayList<>();
        for (var group : asked.entrySet()) {
            if (Futures.await(group.getValue()).orElse(null) instanceof Part part) parts.add(part);
            else if (copies.get(group.getKey()) instanceof Copy copy) parts.add(part(copy, wanted));
            else silent.add(group.getKey());
        }
        if (parts.isEmpty() && silent.size() == 1) throw notOpen();
        return new Gathered(parts, silent);
    }

    private Part part(Copy copy, Wanted wanted) throws IOException {
        Membership member = membership;
        return new Part(
                copy.placement().firstSlot(),
                member == null ? "" : member.self(),
                member == null ? null : member.page(),
                copy.status().lists(wanted),
                backup instanceof BackupWatch watch ? watch.health() : null);
    }

    private static Refusal notOpen() {
        return Refusal.overloaded("this server's worlds are not open now");
    }
}
