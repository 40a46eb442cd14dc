package dev.chunkyard.history;

import static dev.chunkyard.history.Builders.player;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkyard.command.Actor;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.commit.Batch;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.Glob;
import dev.chunkyard.world.HistoryPolicy;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoryTest {
    private static final Actor ANN = player("ann");
    private static final Actor BOB = player("Bob_the_griefer");
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final List<BlockState> BLOCKS = Stream.of("air", "dirt", "tnt", "oak_slab[type=top]", "create:cog")
            .map(BlockState::parse)
            .toList();

    /** Light passes these as it does air, so that thousands of them cost no relighting. */
    private static final List<BlockState> GLASS = Stream.of("red", "lime", "blue", "gray")
            .map(colour -> BlockState.parse(colour + "_stained_glass"))
            .toList();

    private record Made(long millis, Actor actor, ChunkPos pos, int cell, BlockState before, BlockState after) {}

    private final AtomicLong now = new AtomicLong(1_800_000_000_000L);

    @TempDir
    Path folder;

    private Path data;
    private TestStore test;
    private Builders builders;

    @BeforeEach
    void open() throws IOException {
        data = folder.resolve("what? 100% #1");
        Terrain.write(data.resolve("worlds/w"), 1, Terrain::flat);
        open(HistoryPolicy.DEFAULT);
    }

    @AfterEach
    void close() throws IOException {
        test.close();
    }

    @Test
    void anyQueryInPagesOfAnySizeGivesWhatAPlainListDoes() throws IOException {
        Random random = new Random(1);
        long start = now.get();
        List<Made> made = new ArrayList<>();
        for (int i = 0; i < 150; i++) {
            now.addAndGet(random.nextInt(3));
            ChunkPos pos = ORIGIN.around(1).get(random.nextInt(9));
            Actor who = random.nextBoolean() ? ANN : BOB;
            ChunkData chunk = builders.chunk(pos);
            ChunkEdit.Builder edit = ChunkEdit.builder();
            for (int cell : random.ints(random.nextBoolean() ? 1 : 40, -512, 512)
                    .sorted()
                    .distinct()
                    .toArray()) {
                BlockState after = BLOCKS.get(random.nextInt(BLOCKS.size()));
                if (after.equals(chunk.block(cell))) continue;
                edit.block(
                        cell,
                        chunk.block(cell),
                        after,
                        chunk.entities().get(cell),
                        random.nextInt(9) == 0 ? Builders.chestOf(i) : null);
                made.add(new Made(now.get(), who, pos, cell, chunk.block(cell), after));
            }
            builders.save(who, pos, edit.build());
        }

        for (int i = 0; i < 60; i++) {
            Made one = made.get(random.nextInt(made.size()));
            int x = Cells.worldX(one.pos(), one.cell());
            int y = Cells.worldY(one.cell());
            int z = Cells.worldZ(one.pos(), one.cell());
            int reach = i % 3 * 9;
            Box area = i % 4 == 0 ? Box.EVERYWHERE : Box.between(x, y, z, x - reach, y + reach, z + reach);
            long since = i % 5 < 2 ? start + random.nextInt(70) : 0;
            long until = i % 7 < 2 ? start + 70 + random.nextInt(70) : Long.MAX_VALUE;
            Actor who = i % 2 == random.nextInt(2) ? one.actor() : null;
            BlockState block = i % 5 == 4 ? one.after() : null;
            HistoryQuery query = new HistoryQuery(
                    builders.ref(),
                    Names.OVERWORLD,
                    area,
                    who == null ? "" : who.getName().toUpperCase(Locale.ROOT),
                    state -> block == null || block.equals(state),
                    since,
                    until);
            List<Made> expected = made.stream()
                    .filter(each -> area.contains(each.pos(), each.cell())
                            && each.millis() >= since
                            && each.millis() <= until
                            && (who == null || who.equals(each.actor()))
                            && (block == null || block.equals(each.before()) || block.equals(each.after())))
                    .toList();

            List<Made> found = new ArrayList<>();
            String next = "";
            do {
                History.Page page = history().page(query, next, 1 + random.nextInt(300));
                for (BlockChange each : page.changes())
                    found.add(new Made(
                            each.millis(),
                            each.actor(),
                            new ChunkPos(each.x() >> 4, each.z() >> 4),
                            Cells.block(each.x(), each.y(), each.z()),
                            each.before(),
                            each.after()));
                next = page.next();
            } while (!next.isEmpty());

            assertThat(found).hasSameSizeAs(expected);
            assertThat(new HashSet<>(found)).isEqualTo(new HashSet<>(expected));
            assertThat(found.reversed()).map(Made::millis).isSorted();
            assertThat(history().summary(query).shares().stream()
                            .mapToLong(History.Share::total)
                            .sum())
                    .isEqualTo(expected.size());
        }
    }

    @Test
    void terrainAndRefusedEditsAreNoHistoryAndTheRestIsTheShards() throws IOException {
        builders.save(TestStore.creating(Terrain.hills(new ChunkPos(9, 9))));
        builders.set(null, 1, 0, 1, "dirt");
        builders.save(
                ANN,
                ORIGIN,
                ChunkEdit.builder()
                        .block(Cells.block(1, 0, 1), BlockState.AIR, BLOCKS.get(2))
                        .build());

        assertThat(builders.story()).containsExactly("shard:east 1,0,1 air>dirt");
    }

    @Test
    void aStateThatNoCommandCouldSpellComesBackAsItWas() throws IOException {
        BlockState odd = BlockState.of("mod:a[b", Map.of("x=,", "]\0"));
        builders.save(
                ANN, ORIGIN, ChunkEdit.builder().block(0, BlockState.AIR, odd).build());

        BlockState found = history()
                .page(builders.everything(), "", 1)
                .changes()
                .getFirst()
                .after();
        assertThat(found.name()).isEqualTo(odd.name());
        assertThat(found.properties()).isEqualTo(odd.properties());
    }

    @Test
    void afterACrashTheLogBringsWhatIsMissingAndNothingTwice() throws IOException {
        builders.set(ANN, 1, 0, 1, "dirt");
        test.store.checkpoints().run();
        builders.set(BOB, 1, 0, 1, "tnt");
        Path older = Files.createDirectory(folder.resolve("older"));
        test.store.indexer().copyInto(older, test.store.machine().appliedIndex());
        builders.set(ANN, 2, 0, 1, "dirt");
        List<String> story = builders.story();

        Path crashed = folder.resolve("crashed");
        test.store.checkpoints().exclusively(() -> copy(data, crashed));
        Files.copy(older.resolve(Indexer.FILE), crashed.resolve("journal/0/history.db"));
        data = crashed;
        reopen(HistoryPolicy.DEFAULT);

        assertThat(builders.story()).hasSize(3).isEqualTo(story);
        assertThat(history().completeSince(builders.ref())).isLessThanOrEqualTo(now.get());
    }

    @Test
    void aCopyHoldsNothingAfterItsIndex() throws IOException {
        builders.set(ANN, 1, 0, 1, "dirt");
        long index = test.store.machine().appliedIndex();
        Path base = base();
        builders.set(BOB, 1, 0, 1, "tnt");

        test.store.indexer().copyInto(base.resolve("journal/0"), index);
        data = base;
        reopen(HistoryPolicy.DEFAULT);
        builders.set(ANN, 2, 0, 2, "tnt");

        assertThat(builders.story()).containsExactly("ann 2,0,2 air>tnt", "ann 1,0,1 air>dirt");
    }

    @Test
    void oldChangesGoAndTheHistorySaysSo() throws IOException {
        builders.set(BOB, 1, 0, 1, "tnt");
        long old = now.getAndAdd(Duration.ofDays(29).toMillis());
        builders.set(ANN, 2, 0, 1, "dirt");
        test.store.indexer().tidy();
        assertThat(builders.story()).hasSize(2);

        now.addAndGet(Duration.ofDays(2).toMillis());
        test.store.indexer().tidy();

        assertThat(builders.story()).containsExactly("ann 2,0,1 air>dirt");
        assertThat(history().completeSince(builders.ref())).isEqualTo(old + 1);
        assertThatThrownBy(() -> history().actor(builders.ref(), BOB.getName()))
                .hasMessageContaining("holds nothing by");
    }

    @Test
    void theSizeIsBoundedAndAPasteCostsUnderThreeBytesABlock() throws IOException {
        long bound = 150_000;
        reopen(new HistoryPolicy(Duration.ofDays(1), bound, Glob.list("*")));
        Random random = new Random(1);
        for (int section = 0; section < 160; section++) {
            now.incrementAndGet();
            ChunkEdit.Builder edit = ChunkEdit.builder();
            for (int i = 0; i < 4096; i++)
                edit.block(((section / 9) << 12) | i, BlockState.AIR, GLASS.get(random.nextInt(4)));
            builders.save(ANN, ORIGIN.around(1).get(section % 9), edit.build());
        }
        test.store.indexer().tidy();

        long kept = history().summary(builders.everything()).shares().getFirst().total();
        assertThat(kept).isBetween(bound / 3, 159L * 4096);
        assertThat(history()
                        .page(builders.everything(), "", 1)
                        .changes()
                        .getFirst()
                        .millis())
                .isEqualTo(now.get());
        assertThat(history().completeSince(builders.ref())).isEqualTo(now.get() - kept / 4096 + 1);
        reopen(HistoryPolicy.OFF);
        assertThat(Files.size(database())).isLessThanOrEqualTo(bound);
    }

    @Test
    void aBlockPlacedByHandCostsUnderSixtyBytes() throws IOException {
        Random random = new Random(1);
        int[] cells = random.ints(0, 9 << 14).distinct().limit(10_000).toArray();
        for (int start = 0; start < cells.length; start += 500) {
            builders.save(Arrays.stream(cells, start, start + 500)
                    .mapToObj(cell -> Batch.Item.of(
                                    ORIGIN.around(1).get(cell >> 14),
                                    ChunkEdit.builder()
                                            .block(cell & 16383, BlockState.AIR, GLASS.getFirst())
                                            .build())
                            .by(player("player" + random.nextInt(20))))
                    .toArray(Batch.Item[]::new));
        }
        assertThat(builders.story()).hasSize(cells.length);

        reopen(HistoryPolicy.OFF);
        assertThat(Files.size(database())).isLessThan(60L * cells.length);
    }

    @Test
    void aTimeWithoutHistoryLeavesAGapThatItOwnsUpTo() throws IOException {
        for (HistoryPolicy without :
                List.of(HistoryPolicy.OFF, new HistoryPolicy(Duration.ofDays(1), 1 << 30, Glob.list("lobby-*")))) {
            reopen(without);
            long unrecorded = now.addAndGet(1000);
            builders.set(BOB, 1, without.isOn() ? 1 : 0, 1, "tnt");
            assertThatThrownBy(builders::story)
                    .hasMessageContaining(without.isOn() ? "history.worlds" : "history.size");

            reopen(HistoryPolicy.DEFAULT);
            assertThat(builders.story()).isEmpty();
            assertThat(history().completeSince(builders.ref())).isGreaterThan(unrecorded);
        }
    }

    @Test
    void historyFollowsARenameAndEndsWithItsWorld() throws IOException {
        builders.set(BOB, 1, 0, 1, "tnt");
        try (World world = test.store.catalogue().open("w")) {
            test.store.admin().rename(world, "renamed");
        }
        builders = new Builders(test.store, "renamed");
        assertThat(builders.story()).hasSize(1);
        HistoryQuery query = builders.everything();

        try (World world = test.store.catalogue().open("renamed")) {
            test.store.admin().delete(world);
        }
        test.store.indexer().tidy();

        assertThat(history().page(query, "", 10).changes()).isEmpty();
        reopen(HistoryPolicy.OFF);
        assertThat(filesAsText()).doesNotContain(BOB.getName());
    }

    @Test
    void aForgottenPlayerLeavesNoTraceInTheFilesButStaysInTheStory() throws IOException {
        builders.set(BOB, 1, 0, 1, "tnt");
        builders.set(ANN, 2, 0, 1, "dirt");
        assertThat(builders.story()).hasSize(2);
        assertThat(filesAsText()).contains(BOB.getName());

        assertThat(history().forget("bob_the_griefer")).isEqualTo(BOB);

        assertThat(builders.story()).containsExactly("ann 2,0,1 air>dirt", "(forgotten) 1,0,1 air>tnt");
        assertThat(filesAsText())
                .doesNotContain(BOB.getName(), Fields.id(BOB.getPlayer()).toString());
    }

    @Test
    void aNameThatFitsSeveralIsRefusedWithTheChoices() throws IOException {
        Actor label =
                Actor.newBuilder().setKind(Actor.Kind.LABEL).setName("ann").build();
        builders.set(ANN, 1, 0, 1, "dirt");
        builders.set(label, 2, 0, 1, "dirt");

        assertThatThrownBy(() -> history().actor(builders.ref(), "ann"))
                .hasMessageContaining("'label:ann'")
                .hasMessageContaining(Fields.id(ANN.getPlayer()).toString());
        assertThat(history().actor(builders.ref(), "label:ann")).isEqualTo(label);
        assertThat(history().actor(builders.ref(), "player:ann")).isEqualTo(ANN);
    }

    @Test
    void aPlayerWhomThisNodeDoesNotKnowIsForgottenByUuidForTheOthers() throws IOException {
        List<Command> logged = new CopyOnWriteArrayList<>();
        test.store.machine().listen((_, command) -> logged.add(command));

        assertThatThrownBy(() -> history().forget(BOB.getName())).hasMessageContaining("has no player");
        assertThat(history().forget(Fields.id(BOB.getPlayer()).toString()).getPlayer())
                .isEqualTo(BOB.getPlayer());

        assertThat(logged).map(Command::getForgetPlayer).containsOnlyOnce(BOB.getPlayer());
    }

    @Test
    void aPageOfHugeChestsEndsEarly() throws IOException {
        for (int i = 0; i < 7; i++) {
            var books = CompoundBinaryTag.builder()
                    .putByteArray("books", new byte[(1 << 20) + i])
                    .build();
            builders.set(BOB, 1, 0, 1, "chest", BlockEntity.of("minecraft:chest", books));
        }

        History.Page first = history().page(builders.everything(), "", 1000);
        assertThat(first.changes()).hasSize(4);
        assertThat(history().page(builders.everything(), first.next(), 1000).changes())
                .hasSize(3);
    }

    @Test
    void aDatabaseThatCannotBeWrittenHoldsUpNoCheckpointAndStillForgets() throws IOException {
        builders.set(BOB, 1, 0, 1, "dirt");
        breakDatabase();
        long lost = now.addAndGet(1000);
        builders.set(ANN, 2, 0, 1, "tnt");
        builders.log(Command.newBuilder().setForgetPlayer(BOB.getPlayer()));
        test.store.checkpoints().run();
        assertThat(test.registry.counter("chunkyard.history.failures").count()).isPositive();
        mendDatabase();

        builders.set(ANN, 3, 0, 1, "dirt");
        assertThat(builders.story()).containsExactly("ann 3,0,1 air>dirt", "(forgotten) 1,0,1 air>dirt");
        assertThat(history().completeSince(builders.ref())).isGreaterThan(lost);
    }

    @Test
    void aSlowCheckpointHidesNoGapThatCameAfterItsCut() throws IOException {
        builders.set(ANN, 1, 0, 1, "dirt");
        long cut = test.store.machine().appliedIndex();
        breakDatabase();
        long lost = now.addAndGet(1000);
        builders.set(BOB, 2, 0, 1, "tnt");
        test.store.indexer().secure(test.store.machine().appliedIndex());
        // With this in the queue, the next attempt fails too.
        builders.set(ANN, 3, 0, 1, "dirt");
        test.store.indexer().secure(cut);
        mendDatabase();

        assertThat(history().completeSince(builders.ref())).isGreaterThan(lost);
    }

    @Test
    void aNodeThatCannotWriteItsHistoryStillHandsOnWhatItHas() throws IOException {
        builders.set(ANN, 1, 0, 1, "dirt");
        breakDatabase();
        long lost = now.addAndGet(1000);
        builders.set(BOB, 2, 0, 1, "tnt");
        Path other = base();
        long index = test.store.machine().appliedIndex();
        builders.set(BOB, 3, 0, 1, "tnt");

        test.store.indexer().copyInto(other.resolve("journal/0"), index);
        data = other;
        reopen(HistoryPolicy.DEFAULT);

        assertThat(builders.story()).containsExactly("ann 1,0,1 air>dirt");
        assertThat(history().completeSince(builders.ref())).isGreaterThan(lost);
    }

    @Test
    void aHistoryThatIsAheadOfItsLogGoesOnRecordingAndOwnsUpToIt() throws IOException {
        builders.set(ANN, 1, 0, 1, "dirt");
        Path older = base();
        long undone = now.addAndGet(1000);
        for (int x = 2; x < 5; x++) builders.set(BOB, x, 0, 1, "tnt");
        test.store
                .indexer()
                .copyInto(older.resolve("journal/0"), test.store.machine().appliedIndex());

        data = older;
        reopen(HistoryPolicy.DEFAULT);
        now.addAndGet(1000);
        builders.set(ANN, 9, 0, 9, "dirt");

        assertThat(builders.story()).startsWith("ann 9,0,9 air>dirt");
        assertThat(history().completeSince(builders.ref())).isEqualTo(undone + 1);
    }

    @Test
    void aDamagedFileHoldsUpNoStartNoSaveAndNoCopy() throws IOException {
        reopen(HistoryPolicy.OFF);
        Files.writeString(database(), "not a database".repeat(100));

        reopen(HistoryPolicy.DEFAULT);
        builders.set(ANN, 1, 0, 1, "dirt");
        Path copy = Files.createDirectory(folder.resolve("copy"));
        test.store.indexer().copyInto(copy, test.store.machine().appliedIndex());

        assertThat(copy.toFile().listFiles()).allMatch(file -> file.length() == 0);
        assertThat(test.registry.counter("chunkyard.history.failures").count()).isPositive();
        assertThatThrownBy(builders::story).hasMessageContaining("not a database");
        assertThat(database()).content().startsWith("not a database");
    }

    /** From now on no change can be written. */
    private void breakDatabase() throws IOException {
        test.store.indexer().catchUp();
        try (Sql sql = Sql.writing(database())) {
            sql.run("CREATE TRIGGER broken BEFORE INSERT ON changes BEGIN SELECT RAISE(FAIL, 'no room'); END");
        }
    }

    private void mendDatabase() throws IOException {
        try (Sql sql = Sql.writing(database())) {
            sql.run("PRAGMA busy_timeout = 60000");
            sql.run("DROP TRIGGER broken");
        }
    }

    /** The data as a checkpoint leaves it now, without the history. */
    private Path base() throws IOException {
        test.store.checkpoints().run();
        Path base = folder.resolve("base");
        test.store.checkpoints().exclusively(() -> copy(data, base));
        return base;
    }

    private History history() {
        return test.store.history();
    }

    private Path database() {
        return data.resolve("journal/0/history.db");
    }

    private void open(HistoryPolicy policy) throws IOException {
        test = new TestStore(
                new LocalDisk(), data, Settings.defaults().with(policy), () -> Instant.ofEpochMilli(now.get()));
        builders = new Builders(test.store, "w");
    }

    private void reopen(HistoryPolicy policy) throws IOException {
        test.close();
        open(policy);
    }

    private String filesAsText() throws IOException {
        Path log = Path.of(database() + "-wal");
        return Files.readString(database(), StandardCharsets.ISO_8859_1)
                + (Files.exists(log) ? Files.readString(log, StandardCharsets.ISO_8859_1) : "");
    }

    /** All but the history. */
    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                if (!file.getFileName().toString().startsWith("history.db"))
                    Files.copy(file, to.resolve(from.relativize(file)));
            }
        }
    }
}
