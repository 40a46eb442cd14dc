package dev.chunkyard.client.internal.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.SectionData;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Shards edit a few cells of one chunk, and their saves, answers and feeds arrive in any order that the protocol allows.
 * The server is an array, with its rule written out here.
 */
class ChunkSyncSimulationTest {
    private static final int CELLS = 4;
    private static final List<BlockState> STATES =
            Stream.of("air", "stone", "dirt").map(BlockState::parse).toList();
    private static final ChunkData START = ChunkData.of(new ChunkPos(0, 0), 0, List.of(SectionData.EMPTY));

    private record Answer(OwnEdit edit, long version, ChunkEdit refused) {}

    private final BlockState[] server = new BlockState[CELLS];
    private final List<Shard> shards = new ArrayList<>();
    private long version;
    private Random random;

    private final class Shard {
        final BlockState[] game = server.clone();
        final Deque<OwnEdit> queued = new ArrayDeque<>();
        final Deque<Answer> answers = new ArrayDeque<>();
        final Deque<UnaryOperator<ChunkSync>> feed = new ArrayDeque<>();

        /** For each cell, the value of our last accepted edit, for as long as nobody else has changed it. */
        final BlockState[] ours = new BlockState[CELLS];

        ChunkSync state = new ChunkSync.Settled(
                Stored.of(Baseline.of(START), Stored.Origin.SERVER, 0).following());

        void edit() {
            ChunkEdit.Builder cells = ChunkEdit.builder();
            for (int cell = 0; cell < CELLS; cell++) {
                BlockState after = STATES.get(random.nextInt(STATES.size()));
                if (random.nextInt(3) > 0 || after.equals(game[cell])) continue;
                cells.block(cell, game[cell], after);
                game[cell] = after;
            }
            queued.add(new OwnEdit(cells.build(), null));
            state = state.edited(queued.getLast());
        }

        /** With {@code barred}, as under a lost claim. */
        void arrive(boolean barred) {
            OwnEdit edit = queued.remove();
            ChunkEdit.Builder accepted = ChunkEdit.builder(), refused = ChunkEdit.builder();
            edit.cells().forEachBlock((cell, before, after) -> {
                if (barred || !server[cell].equals(before)) {
                    refused.block(cell, after, server[cell]);
                    return;
                }
                accepted.block(cell, before, after);
                server[cell] = after;
                shards.forEach(shard -> shard.ours[cell] = null);
                ours[cell] = after;
            });
            ChunkEdit commit = accepted.build();
            if (!commit.isEmpty()) {
                long at = ++version;
                shards.forEach(shard -> shard.feed.add(sync -> sync.committed(at, commit)));
            }
            answers.add(new Answer(edit, version, refused.build()));
        }

        /** As after a broken stream. */
        void reconnect() {
            ChunkEdit.Builder all = ChunkEdit.builder();
            for (int cell = 0; cell < CELLS; cell++) all.block(cell, BlockState.AIR, server[cell]);
            Baseline whole = Baseline.of(START.with(all.build()));
            long at = version;
            feed.clear();
            feed.add(sync -> sync.replaced(at, whole));
        }

        void step(int kind) {
            if (kind == 0 && !queued.isEmpty()) arrive(random.nextInt(10) == 0);
            if (kind == 1 && answers.poll() instanceof Answer answer)
                state = state.answered(answer.edit(), answer.version(), answer.refused());
            if (kind == 2 && !feed.isEmpty()) state = feed.remove().apply(state);
            if (kind == 3 && !state.owed().isEmpty()) {
                state.owed().getFirst().forEachBlock((cell, _, after) -> game[cell] = after);
                state = state.adopted();
            }
        }

        void check() {
            for (int cell = 0; cell < CELLS; cell++) {
                assertThat(state.shown().block(cell)).isEqualTo(game[cell]);
                // However late the feed is, an answered edit never leaves the screen.
                if (ours[cell] != null
                        && state.unanswered().isEmpty()
                        && state.owed().isEmpty()) assertThat(game[cell]).isEqualTo(ours[cell]);
            }
            assertThat(state instanceof ChunkSync.Edited).isEqualTo(!queued.isEmpty() || !answers.isEmpty());
        }
    }

    @Test
    void everyShardEndsSettledOnTheServersChunk() {
        for (int seed = 0; seed < 200; seed++) {
            random = new Random(seed);
            Arrays.fill(server, BlockState.AIR);
            version = 0;
            shards.clear();
            for (int i = 0; i <= seed % 3; i++) shards.add(new Shard());

            for (int step = 0; step < 200; step++) {
                Shard shard = shards.get(random.nextInt(shards.size()));
                int dice = random.nextInt(100);
                if (dice < 15) shard.edit();
                else if (dice < 17) shard.reconnect();
                else if (dice < 19 && !shard.queued.isEmpty())
                    shard.state = shard.state.withdrawn(shard.queued.remove());
                else shard.step(dice % 4);
                shard.check();
            }
            for (int round = 0; round < 400; round++) {
                for (Shard shard : shards) shard.step(round % 4);
            }

            for (Shard shard : shards) {
                assertThat(shard.state).as("seed %d", seed).isInstanceOf(ChunkSync.Settled.class);
                assertThat(shard.game).as("seed %d", seed).isEqualTo(server);
            }
        }
    }

    @Test
    void aLoneShardIsNeverOwedAnythingThoughItsFeedIsFarBehind() {
        ChunkSync state = new ChunkSync.Settled(
                Stored.of(Baseline.of(START), Stored.Origin.SERVER, 0).following());
        List<ChunkEdit> edits = new ArrayList<>();
        for (int cell = 0; cell < 200; cell++) {
            edits.add(ChunkEdit.builder()
                    .block(cell, BlockState.AIR, STATES.getLast())
                    .build());
            OwnEdit edit = new OwnEdit(edits.getLast(), null);
            state = state.edited(edit).answered(edit, cell + 1, ChunkEdit.NONE);
        }

        for (int i = 0; i < edits.size(); i++) {
            state = state.committed(i + 1, edits.get(i));
            assertThat(state.owed()).isEmpty();
        }

        assertThat(state).isInstanceOf(ChunkSync.Settled.class);
    }
}
