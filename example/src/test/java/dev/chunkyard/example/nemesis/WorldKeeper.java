package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.chunkyard.transport.WorldNames;
import dev.chunkyard.v1.ChunkServiceGrpc;
import dev.chunkyard.v1.CreateWorldRequest;
import dev.chunkyard.v1.ListWorldsRequest;
import dev.chunkyard.v1.LoadResponse;
import dev.chunkyard.v1.LoadedChunk;
import dev.chunkyard.v1.RenameWorldRequest;
import dev.chunkyard.v1.RestoreSnapshotRequest;
import dev.chunkyard.v1.SaveRequest;
import dev.chunkyard.v1.SnapshotName;
import dev.chunkyard.v1.SnapshotServiceGrpc;
import dev.chunkyard.v1.WorldServiceGrpc;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Creates, clones, edits, renames, replaces and deletes worlds of its own, and holds the cluster to a model of what each name
 * has. While a step's outcome is unknown, its names must show all of it or none. It is then sent again. Since the first try
 * may still arrive, those names are only read from then on.
 */
final class WorldKeeper implements AutoCloseable {
    /** A world's content is one of these, or else the text of its chunk's value. */
    static final String ABSENT = "absent", EMPTY = "empty";

    static final String TEMPLATE = "template";

    private static final int NAMES = 7;

    private final SortedMap<String, String> model = new TreeMap<>();
    private final List<String> inUse = new ArrayList<>();
    private final Set<String> doubted = ConcurrentHashMap.newKeySet();
    private final AtomicInteger steps = new AtomicInteger();
    private final String prefix;
    private final Random random;
    private final RawClient client;
    private final CompletableFuture<Void> running;
    private volatile boolean ending;

    WorldKeeper(String prefix, String addresses, long seed) {
        this.prefix = prefix;
        random = new Random(seed);
        client = new RawClient(addresses);
        running = CompletableFuture.runAsync(
                () -> {
                    for (; !ending; LockSupport.parkNanos(random.nextLong(400_000_000))) step();
                },
                Thread::startVirtualThread);
    }

    /** Throws if the cluster has left the model. */
    int steps() {
        if (running.isCompletedExceptionally()) running.join();
        return steps.get();
    }

    /** How many of its names a step of unknown outcome has touched. */
    int doubted() {
        return doubted.size();
    }

    /** Returns every name that it has used, with its content. */
    Map<String, String> finish() {
        ending = true;
        running.join();
        model.keySet().forEach(this::check);
        checkList();
        return model;
    }

    private void step() {
        inUse.removeAll(doubted);
        while (inUse.size() < NAMES) {
            inUse.add(prefix + model.size());
            model.put(inUse.getLast(), ABSENT);
        }
        Collections.shuffle(inUse, random);
        List<String> free =
                inUse.stream().filter(name -> model.get(name).equals(ABSENT)).toList();
        List<String> taken = inUse.stream().filter(name -> !free.contains(name)).toList();
        if (taken.size() < 2) create(free.getFirst(), TEMPLATE);
        else if (free.isEmpty()) delete(taken.getFirst());
        else {
            String one = taken.get(0), other = taken.get(1), name = free.getFirst();
            switch (random.nextInt(14)) {
                case 0 -> create(name, random.nextBoolean() ? "" : TEMPLATE);
                case 1, 2 -> create(name, one);
                case 3, 4, 5 -> delete(one);
                case 6, 7 ->
                    change(renaming(one, name), Status.Code.NOT_FOUND, Map.of(one, ABSENT, name, model.get(one)));
                case 8 -> race(one, other, name);
                case 9 -> replace(one, other);
                case 10 -> checkList();
                default -> edit(one);
            }
        }
        check(List.copyOf(model.keySet()).get(random.nextInt(model.size())));
        steps.incrementAndGet();
    }

    private void create(String name, String template) {
        var request = CreateWorldRequest.newBuilder()
                .setName(name)
                .setTemplate(template)
                .build();
        change(
                at -> WorldServiceGrpc.newBlockingStub(at).createWorld(request),
                Status.Code.OK,
                Map.of(name, template.isEmpty() ? EMPTY : model.getOrDefault(template, History.Value.FIRST.text())));
    }

    private void delete(String name) {
        change(
                at -> WorldServiceGrpc.newBlockingStub(at).deleteWorld(RawClient.world(name)),
                Status.Code.NOT_FOUND,
                Map.of(name, ABSENT));
    }

    private void edit(String name) {
        if (model.get(name).equals(EMPTY)) return;
        History.Value value = new History.Value(steps.get() + 1, name);
        SaveRequest save = client.saving(name, client.load(name), value);
        change(at -> ChunkServiceGrpc.newBlockingStub(at).save(save), Status.Code.OK, Map.of(name, value.text()));
    }

    private void replace(String name, String source) {
        SnapshotName snapshot = SnapshotName.newBuilder()
                .setWorld(source)
                .setName("step-" + steps)
                .build();
        change(
                at -> SnapshotServiceGrpc.newBlockingStub(at).createSnapshot(snapshot),
                Status.Code.ALREADY_EXISTS,
                Map.of());
        var request = RestoreSnapshotRequest.newBuilder()
                .setSnapshot(snapshot)
                .setNewWorld(name)
                .build();
        change(
                at -> SnapshotServiceGrpc.newBlockingStub(at).replaceWorld(request),
                Status.Code.OK,
                Map.of(name, model.get(source)));
    }

    /** Two worlds want one name at once. */
    private void race(String one, String other, String name) {
        List<String> winners = Stream.of(one, other)
                .map(world -> CompletableFuture.supplyAsync(
                        () -> {
                            Status status = settle(renaming(world, name), () -> doubted.addAll(List.of(world, name)));
                            if (status.getCode() == Status.Code.ALREADY_EXISTS) return Stream.<String>empty();
                            checkAnswer(status, doubted.contains(world) ? Status.Code.NOT_FOUND : Status.Code.OK);
                            return Stream.of(world);
                        },
                        Thread::startVirtualThread))
                .toList()
                .stream()
                .flatMap(CompletableFuture::join)
                .toList();
        assertThat(winners)
                .as("of %s and %s, those that became %s", one, other, name)
                .hasSize(1);
        model.put(name, model.put(winners.getFirst(), ABSENT));
        List.of(one, other, name).forEach(this::check);
    }

    private static Function<Channel, ?> renaming(String name, String newName) {
        return at -> WorldServiceGrpc.newBlockingStub(at)
                .renameWorld(RenameWorldRequest.newBuilder()
                        .setWorld(RawClient.world(name))
                        .setNewName(newName)
                        .build());
    }

    /** {@code repeated} is the answer where an earlier try has worked. */
    private void change(Function<Channel, ?> call, Status.Code repeated, Map<String, String> after) {
        AtomicBoolean inDoubt = new AtomicBoolean(), done = new AtomicBoolean();
        Status status = settle(call, () -> {
            inDoubt.set(true);
            doubted.addAll(after.keySet());
            // Twice round, so that each name is also read after each other.
            for (String name : Iterables.concat(after.keySet(), after.keySet())) {
                String found = content(name);
                if (done.get() || !found.equals(model.get(name))) {
                    assertThat(found).as("%s, on the way to %s", name, after).isEqualTo(after.get(name));
                    done.set(true);
                }
            }
        });
        checkAnswer(status, inDoubt.get() ? repeated : Status.Code.OK);
        model.putAll(after);
        after.keySet().forEach(this::check);
    }

    private Status settle(Function<Channel, ?> call, Runnable inDoubt) {
        try {
            var _ = client.call(call, inDoubt);
            return Status.OK;
        } catch (StatusRuntimeException e) {
            return e.getStatus();
        }
    }

    private static void checkAnswer(Status status, Status.Code allowed) {
        assertThat(status.getCode()).as("%s", status).isIn(Status.Code.OK, allowed);
    }

    private void check(String name) {
        assertThat(content(name)).as(name).isEqualTo(model.get(name));
    }

    private void checkList() {
        Stream<String> listed = WorldNames.after(
                "",
                (slot, after) -> client.call(_ -> client.channel.atSlot(
                        slot,
                        group -> WorldServiceGrpc.newBlockingStub(group)
                                .listWorlds(ListWorldsRequest.newBuilder()
                                        .setPrefix(prefix)
                                        .setAfter(after)
                                        .build()))));
        assertThat(listed)
                .containsExactlyElementsOf(Maps.filterValues(model, content -> !content.equals(ABSENT))
                        .keySet());
    }

    private String content(String name) {
        try {
            LoadResponse loaded = client.load(name);
            return loaded.getChunk().getOutcome() == LoadedChunk.Outcome.ABSENT
                    ? EMPTY
                    : RawClient.valueOf(loaded).text();
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() != Status.Code.NOT_FOUND) throw e;
            return ABSENT;
        }
    }

    @Override
    public void close() {
        client.close();
    }
}
