package dev.chunkyard.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import dev.chunkyard.backup.line.LineId;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.TestS3;
import dev.chunkyard.server.TestServer;
import dev.chunkyard.server.TestServer.Run;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestoreCommandTest {
    @TempDir
    Path folder;

    private Path store;
    private Path key;
    private TestServer test;

    @BeforeEach
    void writeWorlds() throws IOException {
        store = Files.createDirectory(folder.resolve("store"));
        key = Files.writeString(folder.resolve("key"), Base64.getEncoder().encodeToString(new byte[32]));
        Path world = Terrain.write(folder.resolve("data/worlds/template"), 1, Terrain::hills);
        Terrain.write(folder.resolve("data/worlds/other"), 0, Terrain::flat);
        TestWorlds.copy(world.resolve("region"), world.resolve("entities"));
    }

    @AfterEach
    void stop() throws IOException {
        if (test != null) test.close();
    }

    @Test
    void aDeletedCloneComesBackUnderANewNameWithItsFilesAndSnapshots() throws IOException {
        startBackedUp();
        // The template's first use, after which a base knows it by its id.
        ok(test.run("files", "put", "template", "map_data.json", Files.writeString(folder.resolve("old.json"), "{}")));
        awaitBackup();
        ok(test.run("create", "island", "--template", "template"));
        ok(test.run("snapshot", "create", "island", "first"));
        Path replacement = Terrain.write(folder.resolve("replacement"), 1, Terrain::flat);
        TestWorlds.copy(replacement.resolve("region"), replacement.resolve("entities"));
        ok(test.run("import", replacement, "--name", "island", "--replace"));
        ok(test.run("files", "put", "island", "map_data.json", Files.writeString(folder.resolve("new.json"), "[]")));
        Object snapshots = snapshotsOf("island");
        Instant before = Instant.now();
        await().until(() -> Instant.now().isAfter(before.plusMillis(2)));
        ok(test.run("delete", "island", "--yes"));
        awaitBackup();

        assertThat(intoServer("--world", "island", "--name", "back"))
                .returns(3, Run::exit)
                .extracting(Run::err)
                .asString()
                .contains("--at");
        assertThat(intoServer("--world", "island", "--name", "other", "--at", before)
                        .exit())
                .isEqualTo(4);
        ok(intoServer("--world", "island", "--name", "back", "--at", before));

        Path back = folder.resolve("data/worlds/back");
        assertThat(back.resolve("map_data.json")).hasContent("[]");
        assertThat(back.resolve(".snapshots")).doesNotExist();
        for (String part : List.of("region", "entities"))
            assertThat(PlainAnvil.finished(back.resolve(part), true).keySet()).hasSize(9);
        assertThat(snapshotsOf("back")).isEqualTo(snapshots);
        ok(test.run("snapshot", "restore", "back", "first", "--name", "older"));
        assertThat(PlainAnvil.finished(folder.resolve("data/worlds/older/region"), true))
                .hasSize(9);
        assertThat(folder.resolve("data/worlds/older/map_data.json")).hasContent("{}");
        assertThat(folder.resolve("scratch")).isEmptyDirectory();

        awaitBackup();
        test.close();
        ok(onBackup("restore", "--data", folder.resolve("all")));
        test = new TestServer(folder.resolve("all"));
        assertThat(snapshotsOf("back")).isEqualTo(snapshots);
    }

    @Test
    void aRestoreOverwritesNothingAndCanBeRunAgainAfterAnInterruption() throws IOException {
        startBackedUp();
        awaitBackup();
        test.close();
        Path target = folder.resolve("target");
        assertThat(onBackup("restore", "--data", folder.resolve("data")).exit()).isEqualTo(4);
        assertThat(Run.of("restore", "--from", store, "--data", target).err()).contains("--backup-key-file");
        assertThat(onBackup("restore", "--data", target, "--at", "2001-01-01").exit())
                .isEqualTo(3);
        assertThat(onBackup("restore", "--data", target, "--at", "2999-01-01").err())
                .contains("in the future");
        assertThat(onBackup("restore", "--data", target, "--world", "w").exit()).isEqualTo(2);
        assertThat(target).doesNotExist();

        Path packs = store.resolve(Iterables.getOnlyElement(LineId.all(
                                new Target(store.toString(), null, null).open().store()))
                        .name())
                .resolve("packs");
        Files.move(packs, folder.resolve("away"));
        assertThat(onBackup("backup", "verify"))
                .returns(7, Run::exit)
                .extracting(Run::out)
                .asString()
                .contains("/packs/", "is missing");
        assertThat(onBackup("restore", "--data", target))
                .returns(7, Run::exit)
                .extracting(Run::err)
                .asString()
                .contains("/packs/");
        assertThatThrownBy(() -> new TestServer(target)).hasMessageContaining("has not ended");

        Files.move(folder.resolve("away"), packs);
        ok(onBackup("backup", "verify"));
        ok(onBackup("restore", "--data", target));
        test = new TestServer(target);
        assertThat(test.run("list").out()).contains("template", "other");
    }

    @Test
    void aServerWhoseKeyWasForgottenUploadsNothingAndGoesOnWithIt() throws IOException {
        startBackedUp();
        awaitBackup();
        test.close();
        assertThat(Run.of("serve", "--check", "--backup-to", store).err()).contains("is encrypted");

        test = new TestServer(folder.resolve("data"), "backup.to", store);
        var registry = test.server.registry();
        await().atMost(Duration.ofMinutes(1))
                .until(() -> registry.get("chunkyard.backup.failures").counter().count() > 0);
        assertThat(registry.get("chunkyard.backup.uploaded.bytes").counter().count())
                .isZero();
        test.close();

        startBackedUp();
        awaitBackup();
        assertThat(LineId.all(new Target(store.toString(), null, null).open().store()))
                .hasSize(1);
    }

    @Test
    void checkTriesTheTarget() {
        ok(Run.of("serve", "--check", "--backup-to", TestS3.newUrl(), "--backup-endpoint", TestS3.ENDPOINT));
        assertThat(Run.of("serve", "--check", "--backup-to", "s3://absent", "--backup-endpoint", TestS3.ENDPOINT)
                        .err())
                .contains("NoSuchBucket");
        assertThat(Run.of("serve", "--check", "--data", folder, "--backup-to", store)
                        .err())
                .contains("within the data folder");
    }

    @Test
    void aBackupWithoutABaseDoesNotPassForWhole() throws IOException {
        Files.createDirectory(store.resolve(LineId.fresh(Instant.EPOCH, 1).name()));
        assertThat(onBackup("backup", "verify"))
                .returns(3, Run::exit)
                .extracting(Run::err)
                .asString()
                .contains("no base");
    }

    private void startBackedUp() throws IOException {
        test = new TestServer(folder.resolve("data"), "backup.to", store, "backup.key-file", key);
    }

    /** Until all so far can be restored. */
    private void awaitBackup() {
        long now = System.currentTimeMillis();
        var registry = test.server.registry();
        await().atMost(Duration.ofMinutes(2))
                .until(() -> registry.get("chunkyard.backup.bases").counter().count() > 0
                        && System.currentTimeMillis()
                                        - 1000
                                                * registry.get("chunkyard.backup.lag")
                                                        .gauge()
                                                        .value()
                                > now + 1);
    }

    private Object snapshotsOf(String world) throws IOException {
        return test.server.group().snapshots().list(world).stream()
                .map(listed -> List.of(
                        listed.snapshot().name(),
                        listed.snapshot().taken(),
                        listed.snapshot().cause()))
                .toList();
    }

    private Run intoServer(Object... args) throws IOException {
        Path scratch = Files.createDirectories(folder.resolve("scratch"));
        return onBackup(Stream.concat(
                        Stream.of("restore", "--server", test.server.address(), "--scratch", scratch), Stream.of(args))
                .toArray());
    }

    private Run onBackup(Object... args) {
        return Run.of(Stream.concat(Stream.of(args), Stream.of("--from", store, "--backup-key-file", key))
                .toArray());
    }

    private static void ok(Run run) {
        assertThat(run.exit()).as(run.toString()).isZero();
    }
}
