package dev.chunkyard.transfer;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.disk.Disk;
import dev.chunkyard.disk.Volume;
import dev.chunkyard.format.FormatException;
import dev.chunkyard.format.Limits;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.TagFile;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.IntBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;

/**
 * The settings without which the game opens no world: an export adds them, and an import takes them out again. What we
 * add has the key {@link #MARK}, which Minestom keeps and the game drops, so once the game has saved them they are its own.
 */
final class LevelFiles {
    private static final String LEVEL = WorldPaths.LEVEL;

    /** A copy of the world's tags, since the game keeps only {@link #DATA} of a {@code level.dat}. */
    static final String TAGS = "chunkyard-tags.dat";

    private static final String GENERATORS = "data/minecraft/world_gen_settings.dat";
    private static final String DATA = "Data";
    private static final String MARK = "chunkyard:export";

    /** 1.18.2, 1.21.11 and 26.1.2. By the version in {@code level.dat} the game tells which layout to look for. */
    private static final int FIRST_CLASSIC = 2975, LAST_CLASSIC = 4671, FIRST_MODERN = 4790;

    private static final String SETTINGS = "{version:19133,initialized:1b,GameType:1,allowCommands:1b,Time:0L,"
            + "LastPlayed:0L,DataPacks:{Enabled:[vanilla],Disabled:[]},SpawnX:0,SpawnY:100,SpawnZ:0,"
            + "spawn:{pos:[I;0,100,0],yaw:0f,pitch:0f,dimension:'minecraft:overworld'}}";
    private static final String VOID = "{type:'minecraft:overworld',generator:{type:'minecraft:flat',settings:"
            + "{biome:'minecraft:plains',layers:[],features:0b,lakes:0b,structure_overrides:[]}}}";
    private static final String NETHER = "{type:'minecraft:the_nether',generator:{type:'minecraft:noise',"
            + "settings:'minecraft:nether',biome_source:{type:'minecraft:multi_noise',preset:'minecraft:nether'}}}";
    private static final String END = "{type:'minecraft:the_end',generator:{type:'minecraft:noise',"
            + "settings:'minecraft:end',biome_source:{type:'minecraft:the_end'}}}";

    private LevelFiles() {}

    /** The files to add to an export of {@code folder}, or to send in place of its own. */
    static Map<String, byte[]> forGame(
            Volume volume, Path folder, String name, Set<String> dimensions, int newestChunk, boolean classic)
            throws IOException {
        Map<String, byte[]> files = new HashMap<>();
        try {
            Map<String, Nbt> tags = read(volume, folder.resolve(LEVEL));
            boolean games = data(tags).contains("version") && !data(tags).contains(MARK);
            if (tags.size() > (games ? 1 : 0)) files.put(TAGS, TagFile.encode(tags));
            if (games) return files;
            int version = classic
                    ? Math.clamp(newestChunk, FIRST_CLASSIC, LAST_CLASSIC)
                    : Math.max(newestChunk, FIRST_MODERN);
            int played = Math.max(version, newestChunk);
            CompoundBinaryTag data = snbt(SETTINGS)
                    .putInt(MARK, 1)
                    .putString("LevelName", name)
                    .putInt("DataVersion", version)
                    .put(
                            "Version",
                            snbt("{Id:" + played + ",Name:'DataVersion " + played + "',Series:main,Snapshot:0b}"));
            CompoundBinaryTag generators = generators(dimensions, classic);
            tags.put(DATA, Nbt.of(classic ? data.put("WorldGenSettings", generators) : data));
            TagFile.checkLimits(tags);
            files.put(LEVEL, TagFile.encode(tags));
            if (!classic && isFree(volume, folder, folder.resolve(GENERATORS))) {
                Map<String, Nbt> root = new LinkedHashMap<>();
                root.put("data", Nbt.of(generators));
                root.put("DataVersion", Nbt.of(IntBinaryTag.intBinaryTag(version)));
                root.put(MARK, Nbt.of(IntBinaryTag.intBinaryTag(1)));
                files.put(GENERATORS, TagFile.encode(root));
            }
        } catch (FormatException _) {
            // A level.dat that is damaged or full goes out as it is: it must not stand in the way of a backup.
        }
        return files;
    }

    /** Undoes {@link #forGame} in a staged folder, and refuses a {@code level.dat} that cannot be read. */
    static void restore(Volume volume, Path folder) throws IOException {
        Map<String, Nbt> found = readOrRefuse(volume, folder, LEVEL, "replace it with level.dat_old or remove it");
        Map<String, Nbt> exported = readOrRefuse(volume, folder, TAGS, "remove it");
        Map<String, Nbt> tags = new LinkedHashMap<>(found);
        if (data(found).contains(MARK)) {
            tags.remove(DATA);
            if (exported.get(DATA) instanceof Nbt own) tags.put(DATA, own);
            if (isMarked(volume, folder.resolve(GENERATORS))) volume.delete(folder.resolve(GENERATORS));
        } else if (found.size() == 1 && found.get(DATA) instanceof Nbt data && !data.equals(exported.get(DATA))) {
            exported.forEach(tags::putIfAbsent);
        }
        volume.delete(folder.resolve(TAGS));
        if (tags.equals(found)) return;
        TagFile.checkLimits(tags);
        if (tags.isEmpty()) volume.delete(folder.resolve(LEVEL));
        else volume.replace(folder.resolve(LEVEL), TagFile.encode(tags));
    }

    /** Beyond the stored chunks there is void, as on a shard. The game warns of any nether or end but its own. */
    private static CompoundBinaryTag generators(Set<String> keys, boolean classic) throws IOException {
        var dimensions = CompoundBinaryTag.builder()
                .put(Names.OVERWORLD, snbt(VOID))
                .put(Names.NETHER, snbt(NETHER))
                .put(Names.END, snbt(END));
        for (String key : keys) {
            if (!Layout.CLASSIC.containsKey(key)) dimensions.put(key, snbt(VOID));
        }
        return snbt("{seed:0L,bonus_chest:0b}")
                .putBoolean(classic ? "generate_features" : "generate_structures", false)
                .put("dimensions", dimensions.build());
    }

    /** Whether no file lies at the path, or where its folders would be. */
    private static boolean isFree(Volume volume, Path folder, Path path) throws IOException {
        return path.equals(folder)
                || (isFree(volume, folder, Volume.parent(path))
                        && !(volume.stat(path) instanceof Disk.Entry entry && !entry.directory()));
    }

    private static boolean isMarked(Volume volume, Path file) throws IOException {
        try {
            return volume.list(Volume.parent(file)).contains(String.valueOf(file.getFileName()))
                    && read(volume, file).containsKey(MARK);
        } catch (FormatException _) {
            return false;
        }
    }

    private static Map<String, Nbt> readOrRefuse(Volume volume, Path folder, String name, String remedy)
            throws IOException {
        try {
            return read(volume, folder.resolve(name));
        } catch (FormatException e) {
            throw NotImported.because("its " + name + " cannot be read: "
                    + Names.printable(String.valueOf(e.getMessage())) + "; in a copy of the world, " + remedy);
        }
    }

    private static Map<String, Nbt> read(Volume volume, Path file) throws IOException {
        if (!(volume.stat(file) instanceof Disk.Entry entry)) return new LinkedHashMap<>();
        if (entry.directory() || entry.size() > Limits.CHUNK_BYTES)
            throw new FormatException("it is a folder, or far too large");
        return new LinkedHashMap<>(TagFile.decode(requireNonNull(volume.read(file, Limits.CHUNK_BYTES))));
    }

    private static CompoundBinaryTag data(Map<String, Nbt> tags) {
        return tags.get(DATA) instanceof Nbt stored && stored.parse() instanceof CompoundBinaryTag data
                ? data
                : CompoundBinaryTag.empty();
    }

    private static CompoundBinaryTag snbt(String text) throws IOException {
        return TagStringIO.tagStringIO().asCompound(text);
    }
}
