package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.command.Actor;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.region.RegionHeader;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.world.SideFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.kyori.adventure.nbt.ByteArrayBinaryTag;

/** The requests that store void, change files and replace worlds. A {@link Model} holds a file as the tag {@code file:NAME}. */
final class MapSteps {
    private static final String KEPT = "before-replace-2026-01-01T00-00-00Z";

    private MapSteps() {}

    /** Whether a sync site lies in the code that only this workload runs. */
    static boolean hasSync(String site) {
        return site.startsWith(SideFiles.class.getName());
    }

    /** The saves before each replacement are still in the log, and their headers in the file journal. */
    static List<Step.Maker> workload() {
        return Stream.concat(Stream.of(Workload.create("v")), on("v").stream()).toList();
    }

    /** For an empty world. */
    static List<Step.Maker> on(String name) {
        return List.of(
                fillWithVoid(name),
                Workload.checkpoint(),
                Workload.lamp(name),
                putFile(name, "in/spawns.json"),
                Workload.checkpoint(),
                deleteFile(name, "in/spawns.json"),
                Workload.checkpoint(),
                Workload.lamp(name),
                trim(name),
                putFile(name, "map.json"),
                Workload.lamp(name),
                replace(name, "a"),
                Workload.batch(name),
                goBack(name),
                Workload.lamp(name));
    }

    static Map<String, Nbt> withFiles(Map<String, Nbt> tags, Volume volume, Path folder) throws IOException {
        Map<String, Nbt> all = new HashMap<>(tags);
        for (String name : SideFiles.list(volume, folder).sizes().keySet())
            all.put(
                    "file:" + name,
                    Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(volume.read(folder.resolve(name), 100))));
        return all;
    }

    private static Step.Maker fillWithVoid(String name) {
        return (before, _) -> {
            Map<ChunkPos, ChunkData> chunks = new HashMap<>();
            Model.PLACES.forEach(pos -> chunks.put(pos, ChunkData.of(pos, 0, List.of(SectionData.EMPTY))));
            return Workload.on(
                    name,
                    "fill",
                    before.with(name, new Model.Content(chunks, Map.of())),
                    true,
                    (store, world) -> store.commits()
                            .rewrite(
                                    store.background().account(),
                                    world.dimension(""),
                                    Model.PLACES,
                                    (pos, _) -> chunks.get(pos),
                                    Actor.getDefaultInstance()));
        };
    }

    private static Step.Maker trim(String name) {
        return (before, _) -> Workload.on(name, "trim", before, true, (store, world) -> {
            store.admin().flush(world);
            store.admin().trim(world.dimension(""), new RegionPos(0, 0));
            assertThat(store.volume()
                            .stat(world.dimension("").regions().path().resolve("r.0.0.mca"))
                            .size())
                    .isEqualTo(RegionHeader.BYTES);
        });
    }

    private static Step.Maker putFile(String name, String file) {
        return (before, random) -> {
            byte[] content = new byte[20];
            random.nextBytes(content);
            return Workload.on(
                    name,
                    "put",
                    withFile(before, name, file, Nbt.of(ByteArrayBinaryTag.byteArrayBinaryTag(content))),
                    true,
                    (store, world) -> store.admin().putFile(world, file, content));
        };
    }

    private static Step.Maker deleteFile(String name, String file) {
        return (before, _) -> Workload.on(
                name,
                "delete a file of",
                withFile(before, name, file, null),
                false,
                (store, world) -> store.admin().deleteFile(world, file));
    }

    private static Model withFile(Model before, String name, String file, Nbt content) {
        Model.Content old = before.worlds().get(name);
        Map<String, Nbt> tags = new HashMap<>(old.tags);
        tags.compute("file:" + file, (_, _) -> content);
        return before.with(name, new Model.Content(old.chunks, tags));
    }

    private static Step.Maker replace(String name, String like) {
        return (before, _) -> {
            Model.Content content = new Model.Content(before.worlds().get(like).chunks, Map.of());
            Model after = before.with(Backups.key(name, "old"), before.worlds().get(name))
                    .with(name, content);
            return new Step(
                    "replace " + name,
                    after,
                    false,
                    store -> Backups.send(
                            store,
                            name,
                            content,
                            (world, staged, sky) -> store.snapshots().replace(world, staged, sky, "old")));
        };
    }

    private static Step.Maker goBack(String name) {
        return (before, _) -> Workload.on(
                name,
                "go back in",
                before.with(Backups.key(name, KEPT), before.worlds().get(name))
                        .with(name, before.worlds().get(Backups.key(name, "old"))),
                false,
                (store, world) ->
                        store.snapshots().replace(world, store.snapshots().find(name, "old")));
    }
}
