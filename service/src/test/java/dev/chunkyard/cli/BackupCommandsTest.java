package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.server.ChunkyardServer;
import dev.chunkyard.server.ServerConfig;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.IntBinaryTag;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackupCommandsTest {
    @TempDir
    Path temp;

    private WorldCommands cli;

    @BeforeEach
    void start() throws IOException {
        Terrain.write(temp.resolve("data/worlds/w"), 1, Terrain::flat);
        cli = new WorldCommands(temp.resolve("data"));
    }

    @AfterEach
    void stop() throws IOException {
        cli.close();
    }

    @Test
    void aDeletedWorldIsListedExportedAndRestored() throws IOException {
        cli.set("w", 1, 2, 3, "beacon");
        cli.succeed("snapshot", "create", "w", "before the war");
        cli.succeed("delete", "w", "--yes");

        assertThat(cli.succeed("snapshot", "list")).containsPattern("w \\(deleted\\) +before the war .* manual");
        cli.succeed("export", "w", temp.resolve("out"), "--snapshot", "before the war");
        assertThat(WorldCommands.files(temp.resolve("out")).keySet())
                .filteredOn(path -> !path.endsWith(".mca"))
                .containsExactly("chunkyard-export.json", "level.dat");
        assertThat(temp.resolve("out/region").toFile().list()).hasSize(4);
        cli.succeed("snapshot", "restore", "w", "before the war");
        assertThat(cli.succeed("find", "w", "beacon"))
                .isEqualToIgnoringNewLines("minecraft:overworld 1 2 3 minecraft:beacon");
        assertThat(cli.fail(Exit.REFUSED, "snapshot", "restore", "w", "before the war"))
                .contains("another name");
    }

    @Test
    void deletingAsksFirstAndAMisspeltNameDeletesNothing() {
        String name = cli.json("snapshot", "create", "w").get("name").getAsString();

        assertThat(cli.fail(Exit.USAGE, "snapshot", "delete", "w", name)).contains("--yes");
        cli.fail(Exit.NOT_FOUND, "snapshot", "delete", "w", name, "other", "--yes");
        cli.fail(Exit.NOT_FOUND, "snapshot", "list", "x");
        cli.fail(Exit.USAGE, "snapshot", "create", "w", "../up");
        assertThat(cli.succeed("snapshot", "list", "w")).contains(name);
        cli.succeed("snapshot", "delete", "w", "--all", "--yes");
        assertThat(cli.succeed("snapshot", "list", "w", "--json").strip()).isEqualTo("[]");
    }

    @Test
    void aRollbackShowsWhatItWouldDoAndHowToUndoIt() throws IOException {
        cli.succeed("snapshot", "create", "w", "s");
        cli.set("w", -5, 2, 3, "tnt");
        cli.set("w", 6, 2, 3, "tnt");
        String area = "-5,0,0:5,9,9";

        assertThat(cli.fail(Exit.NOT_FOUND, "rollback", "w", "--to", "t", "--yes"))
                .contains("the latest are 's'");
        assertThat(cli.fail(Exit.NOT_FOUND, "rollback", "w", "--to", "s", "--dimension", "nether", "--yes"))
                .contains("its dimensions are");
        assertThat(cli.succeed("rollback", "w", "--to", "s", "--dry-run")).contains("would change 2 blocks");
        assertThat(cli.fail(Exit.USAGE, "rollback", "w", "--to", "s", "--area", area))
                .contains("1  minecraft:tnt -> minecraft:air", "--yes");
        assertThat(cli.succeed("find", "w", "tnt").lines()).hasSize(2);

        JsonObject done = cli.json("rollback", "w", "--to", "s", "--area", area, "--yes");
        assertThat(cli.succeed("find", "w", "tnt").lines())
                .containsExactly("minecraft:overworld 6 2 3 minecraft:tnt[unstable=false]");
        cli.succeed("rollback", "w", "--to", done.get("undoSnapshot").getAsString(), "--area", area, "--yes");
        assertThat(cli.succeed("find", "w", "tnt").lines()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRollbackThatStoppedHalfwayFinishesByItselfAfterARestartUnlessItIsGivenUp(boolean giveUp) throws IOException {
        cli.succeed("snapshot", "create", "w", "Ann's");
        cli.set("w", -5, 2, -3, "tnt");
        cli.set("w", 6, 2, 3, "tnt");
        cli.stopARollbackHalfway("w", "Ann's", new Box(-9, 0, -9, 9, 9, 9));
        String undo =
                cli.server.group().snapshots().list("w").getLast().snapshot().name();
        assertThat(cli.run("snapshot", "list").err()).contains("partly rolled back", undo);
        assertThat(cli.server.registry().scrape()).contains("chunkyard_rollbacks_interrupted 1.0");
        assertThat(cli.succeed("find", "w", "tnt").lines()).hasSize(1);
        if (giveUp) cli.succeed("snapshot", "delete", "w", undo, "--yes");
        cli.close();
        cli = new WorldCommands(temp.resolve("data"));

        try (World world = cli.server.group().catalogue().open("w")) {
            await().until(() -> world.rollbacks() == 1);
        }
        assertThat(cli.succeed("find", "w", "tnt").lines()).hasSize(giveUp ? 1 : 0);
        assertThat(cli.server.registry().scrape()).contains("chunkyard_rollbacks_interrupted 0.0");
        assertThat(cli.run("snapshot", "list").err()).isEmpty();
    }

    @Test
    void theSnapshotsOfAWorldWhoseNotesAreDamagedCanStillBeUsed() throws IOException {
        cli.succeed("snapshot", "create", "w", "s");
        cli.close();
        Files.writeString(temp.resolve("data/worlds/w/chunkyard.json"), "{");
        cli = new WorldCommands(temp.resolve("data"));

        assertThat(cli.succeed("snapshot", "list")).containsPattern("w +s ");
        cli.succeed("snapshot", "restore", "w", "s", "--name", "saved");
        assertThat(cli.succeed("inspect", "saved")).contains("9 finished");
    }

    @Test
    void aRollbackBringsBackADimensionThatTheWorldHasLost() {
        cli.succeed("snapshot", "create", "w", "s");
        cli.succeed("delete", "w", "--yes");
        cli.succeed("create", "w");

        assertThat(cli.succeed("rollback", "w", "--to", "s", "--yes")).contains("in 9 chunks");
        assertThat(cli.succeed("inspect", "w")).contains("9 finished");
    }

    @Test
    void theConfiguredScheduleRunsAndShowsInTheMetrics() throws IOException {
        Terrain.write(temp.resolve("other/worlds/survival"), 0, Terrain::flat);
        Terrain.write(temp.resolve("other/worlds/arena"), 0, Terrain::flat);
        Path file = Files.writeString(
                temp.resolve("c.yaml"), "port: 0\nhttp-port: 0\nsnapshots:\n  interval: 1h\n  worlds: surv*\n");
        ServerConfig config = new ServerConfig(
                file, Map.of(), Map.of("data", temp.resolve("other").toString()));
        try (ChunkyardServer server = ChunkyardServer.start(new LocalDisk(), config)) {
            await().untilAsserted(() -> assertThat(server.registry().scrape())
                    .contains("chunkyard_snapshot_interval_seconds 3600.0", "chunkyard_snapshot_failures_total 0.0")
                    .containsPattern("chunkyard_snapshot_last_success_timestamp_seconds [1-9]"));
            assertThat(server.group().snapshots().worlds()).containsExactly("survival");
        }
        assertThat(cli.server.registry().scrape()).contains("chunkyard_snapshot_interval_seconds 0.0");
    }

    @Test
    void findTakesPatternsPropertiesOldNamesAnAreaAndALimit() throws IOException {
        cli.set("w", -1, -60, -1, "command_block[facing=up]");
        cli.set("w", 20, 300, 0, "chain_command_block");
        cli.set("w", 2, 2, 2, "iron_chain");
        cli.set("w", 3, 3, 3, "lever");
        cli.set("w", 3, 3, 3, "air");

        assertThat(cli.succeed("find", "w", "*command_block").lines()).hasSize(2);
        assertThat(cli.succeed("find", "w", "*command_block[facing=up]"))
                .containsOnlyOnce("overworld")
                .contains("-1 -60 -1");
        assertThat(cli.succeed("find", "w", "Chain"))
                .containsOnlyOnce("overworld")
                .contains("2 2 2");
        assertThat(cli.succeed("find", "w", "lever")).isEmpty();
        assertThat(cli.succeed("find", "w", "stone", "--area", "-1,-2,-1:0,5,0").lines())
                .hasSize(8);
        JsonObject limited = cli.json("find", "w", "stone", "--limit", 5000);
        assertThat(limited.getAsJsonArray("found").size()).isEqualTo(5000);
        assertThat(limited.get("more").getAsBoolean()).isTrue();
        assertThat(cli.json("find", "w", "*command_block", "--limit", 2)
                        .get("more")
                        .getAsBoolean())
                .isFalse();
        assertThat(cli.run("find", "w", "stoen").err()).contains("misspelt");
        assertThat(cli.run("find", "w", "chest[facing=nrth]").err()).contains("misspelt");
        assertThat(cli.run("find", "w", "chest[facing=north]").err()).doesNotContain("misspelt");
        assertThat(cli.fail(Exit.USAGE, "find", "w", "chest[colour=red]")).contains("no property");
    }

    @Test
    void inspectShowsAWorldAndAChunkAndExportReportsMixedChunks() throws IOException {
        ChunkPos pos = new ChunkPos(-9, 9);
        BlockEntity chest = BlockEntity.of(
                "minecraft:chest",
                CompoundBinaryTag.builder().putString("Lock", "key").build());
        ChunkEdit edit = ChunkEdit.builder()
                .block(0, BlockState.AIR, BlockState.parse("chest"), null, chest)
                .tag("owner", null, Nbt.of(IntBinaryTag.intBinaryTag(7)))
                .build();
        cli.edit(
                "w",
                pos,
                _ -> ChunkData.of(pos, 3700, -4, Terrain.flat(pos).sections(), Map.of(), Map.of())
                        .commit(edit, 1, 4440));

        assertThat(cli.succeed("inspect", "w", "--chunk", "-9,9"))
                .contains(
                        "3700, with edits of 4440",
                        "16384 minecraft:stone",
                        "-144 0 144 minecraft:chest",
                        "{Lock:\"key\"}",
                        "owner = 7");
        cli.fail(Exit.NOT_FOUND, "inspect", "w", "--chunk", "99,99");
        JsonObject overworld =
                cli.json("inspect", "w").getAsJsonArray("dimensions").get(0).getAsJsonObject();
        assertThat(overworld.get("finished").getAsJsonPrimitive().getAsNumber().intValue())
                .isEqualTo(10);
        assertThat(overworld.getAsJsonObject("dataVersions").get("3700").getAsInt())
                .isEqualTo(1);
        assertThat(cli.succeed("export", "w", temp.resolve("out")))
                .contains("1 mixed", "1 chunk of an older game version");
    }
}
