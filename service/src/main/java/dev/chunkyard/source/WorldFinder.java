package dev.chunkyard.source;

import com.google.common.collect.Sets;
import dev.chunkyard.region.RegionPos;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.transfer.NotImported;
import dev.chunkyard.transfer.WorldPaths;
import dev.chunkyard.world.Layout;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.SideFiles;
import dev.chunkyard.world.WorldNotes;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the one world among the files of a folder or a zip. A folder is named by its prefix: empty, or ending in a slash. */
final class WorldFinder {
    static final String OTHER_LOADER =
            "Slime worlds are copied in by a shard that has their loader; see copyFrom in docs/client.md";

    /** The folders that Bukkit puts beside a world's own, by what they add to its name, and their dimensions. */
    static final Map<String, String> BUKKIT = new TreeMap<>(Map.of("_nether", Names.NETHER, "_the_end", Names.END));

    private static final Pattern DIMENSION = Pattern.compile("(|.*?/)(?:DIM-?\\d+/|dimensions/[^/]+/.+/)?region/");
    private static final Pattern SERVED =
            Pattern.compile("(DIM-?1/|dimensions/[a-z0-9_./-]+/)?(region|entities|poi)/r(\\.-?\\d+){2}\\.mca");
    private static final Pattern SIDE_FOLDER = Pattern.compile("(|.*/)(entities|poi)/");

    private final SortedMap<String, SourceFile> tree;
    private final SourceOptions options;
    private final List<String> notes;
    private final SortedSet<String> regionFolders = new TreeSet<>();
    private @Nullable String polar;

    WorldFinder(SortedMap<String, SourceFile> tree, SourceOptions options, List<String> notes) {
        this.tree = tree;
        this.options = options;
        this.notes = notes;
        for (String path : tree.keySet()) {
            int name = path.lastIndexOf('/') + 1;
            if (RegionPos.ofFileName(path.substring(name)) != null) regionFolders.add(path.substring(0, name));
        }
    }

    /** The world's files, by their paths inside it. */
    SortedMap<String, SourceFile> find() {
        SortedSet<String> worlds = new TreeSet<>();
        for (String folder : regionFolders) {
            Matcher dimension = DIMENSION.matcher(folder);
            if (dimension.matches()) worlds.add(dimension.group(1));
        }
        worlds.addAll(holding(WorldPaths.MANIFEST));
        List<String> maps = tree.keySet().stream().filter(WorldFinder::isPolar).toList();
        if (worlds.isEmpty() && regionFolders.isEmpty() && !maps.isEmpty()) return besidePolar(maps);
        if (worlds.isEmpty() && regionFolders.isEmpty() && whyUnusable() == null)
            worlds.addAll(holding(WorldPaths.LEVEL));
        SortedMap<String, SourceFile> files;
        if (worlds.isEmpty()) {
            files = loose(choose(regionFolders.stream()
                    .filter(folder -> !SIDE_FOLDER.matcher(folder).matches())
                    .toList()));
        } else {
            String world = choose(List.copyOf(worlds));
            files = under(world);
            if (!options.alone()) BUKKIT.forEach((suffix, key) -> addBukkit(world, suffix, key, files));
        }
        noteLeftOut(files);
        if (files.containsKey(WorldNotes.FILE)) {
            notes.add("This is a folder of a Chunkyard server. Unless that had stopped cleanly, it lacks the saves that"
                    + " were still in the journal. `chunkyard export` gives a world with all of them.");
        }
        files.keySet().removeIf(WorldPaths::isLocal);
        files.keySet().stream()
                .filter(path -> path.endsWith(".mca") && !SERVED.matcher(path).matches())
                .findFirst()
                .ifPresent(path -> notes.add(
                        "Some region files lie in no dimension's folder, so they are kept but not served: first "
                                + Names.quote(path) + "."));
        return options.dimension() instanceof String dimension ? movedTo(key(dimension), files) : files;
    }

    /** The path of the file that is a Polar map, if {@link #find} found one. */
    @Nullable
    String polar() {
        return polar;
    }

    static boolean isPolar(String path) {
        return path.toLowerCase(Locale.ROOT).endsWith(".polar");
    }

    private SortedMap<String, SourceFile> besidePolar(List<String> maps) {
        List<String> folders = maps.stream()
                .map(path -> path.substring(0, path.lastIndexOf('/') + 1))
                .distinct()
                .toList();
        // Unlike a region folder, a map below another is no part of it.
        if (folders.size() > 1 && options.folder() == null) throw several(folders);
        SortedMap<String, SourceFile> files = under(choose(folders));
        List<String> own = files.keySet().stream()
                .filter(path -> isPolar(path) && !path.contains("/"))
                .toList();
        if (own.size() > 1) {
            throw NotImported.because("there are " + own.size() + " Polar maps in one folder, such as "
                    + Names.quote(own.getFirst()) + "; import each by its own path");
        }
        polar = own.getFirst();
        files.keySet().removeIf(path -> !own.contains(path) && (isPolar(path) || !SideFiles.isName(path)));
        noteLeftOut(files);
        return files;
    }

    private List<String> holding(String name) {
        return tree.keySet().stream()
                .filter(path -> ("/" + path).endsWith("/" + name))
                .map(path -> path.substring(0, path.length() - name.length()))
                .toList();
    }

    /** A new dimension needs its namespace, so that a slip such as {@code nether} does not make one. */
    static String key(String dimension) {
        String key = Names.dimension(dimension);
        if (dimension.contains(":") || Layout.CLASSIC.containsKey(key)) return key;
        throw Refusal.invalid(
                "--dimension " + dimension + " is none of " + String.join(", ", new TreeSet<>(Layout.CLASSIC.keySet()))
                        + "; write a dimension of your own with its namespace, such as my:" + dimension);
    }

    /** Names a region file if it can, since that would be the greater loss. */
    private void noteLeftOut(SortedMap<String, SourceFile> files) {
        Set<SourceFile> taken = Sets.newIdentityHashSet();
        taken.addAll(files.values());
        List<String> left = tree.entrySet().stream()
                .filter(file -> !taken.contains(file.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        left.stream()
                .min(Comparator.comparing(path -> !path.endsWith(".mca")))
                .ifPresent(path -> notes.add("Files that lie beside the world were left out: " + left.size()
                        + ", such as " + Names.quote(path) + "."));
    }

    private String choose(List<String> found) {
        if (found.isEmpty()) {
            throw NotImported.because(
                    whyUnusable() instanceof String why
                            ? why
                            : "there are no region files (such as region/r.0.0.mca) and no level.dat; to make an empty world, use `chunkyard create`");
        }
        List<String> outermost = found.stream()
                .filter(world -> found.stream()
                        .noneMatch(other ->
                                !other.equals(world) && (world.startsWith(other) || isBukkitPart(world, other))))
                .toList();
        if (options.folder() instanceof String given) {
            String wanted = ("/" + given.replace('\\', '/') + "/").replaceAll("/+", "/");
            List<String> named =
                    found.stream().filter(world -> ("/" + world).equals(wanted)).toList();
            if (named.isEmpty())
                named = found.stream()
                        .filter(world -> ("/" + world).endsWith(wanted))
                        .toList();
            if (named.size() == 1) return named.getFirst();
            throw NotImported.because("--folder " + Names.quote(given) + " is not one of " + listed(found));
        }
        if (outermost.size() == 1) return outermost.getFirst();
        throw several(outermost);
    }

    private static Refusal several(List<String> folders) {
        return NotImported.because("there are several worlds: " + listed(folders) + "; choose one with --folder");
    }

    private static boolean isBukkitPart(String folder, String world) {
        return BUKKIT.keySet().stream().anyMatch(suffix -> folder.equals(beside(world, suffix)));
    }

    private static String beside(String world, String suffix) {
        return bare(world) + suffix + "/";
    }

    private void addBukkit(String world, String suffix, String key, SortedMap<String, SourceFile> files) {
        String part = beside(world, suffix);
        List<String> layouts = List.of(WorldPaths.classicPrefix(key), WorldPaths.modernPrefix(key));
        for (String inner : layouts) {
            if (!regionFolders.contains(part + inner + "region/")) continue;
            if (layouts.stream().anyMatch(own -> regionFolders.contains(world + own + "region/"))) {
                throw NotImported.because(
                        "both " + Names.quote(bare(world)) + " and " + Names.quote(bare(part)) + " hold " + key
                                + "; leave out the second with --alone, or move away the one that is out of date");
            }
            under(part + inner).forEach((path, file) -> files.put(inner + path, file));
            notes.add("Took " + key + " from " + Names.quote(bare(part)) + ".");
        }
    }

    /** Region files that lie in a folder of any name. */
    private SortedMap<String, SourceFile> loose(String folder) {
        SortedMap<String, SourceFile> files = new TreeMap<>();
        under(folder).forEach((path, file) -> {
            if (!path.contains("/")
                    && (RegionPos.ofFileName(path) != null || path.endsWith(".mca") || path.endsWith(".mcc")))
                files.put("region/" + path, file);
        });
        return files;
    }

    private static SortedMap<String, SourceFile> movedTo(String key, SortedMap<String, SourceFile> files) {
        if (files.keySet().stream()
                .anyMatch(path -> path.endsWith(".mca")
                        && WorldPaths.CHUNK_FOLDERS.stream().noneMatch(path::startsWith))) {
            throw NotImported.because(
                    "--dimension is for a lone region folder, and this world has its dimensions in place");
        }
        String prefix = Layout.CLASSIC.containsKey(key) ? WorldPaths.classicPrefix(key) : WorldPaths.modernPrefix(key);
        SortedMap<String, SourceFile> moved = new TreeMap<>();
        files.forEach((path, file) ->
                moved.put(WorldPaths.CHUNK_FOLDERS.stream().anyMatch(path::startsWith) ? prefix + path : path, file));
        return moved;
    }

    private SortedMap<String, SourceFile> under(String folder) {
        SortedMap<String, SourceFile> files = new TreeMap<>();
        tree.subMap(folder, folder + Character.MAX_VALUE)
                .forEach((path, file) -> files.put(path.substring(folder.length()), file));
        return files;
    }

    /** What the files are instead, if they show it. */
    private @Nullable String whyUnusable() {
        if (has(".ldb") || has("db/CURRENT") || has("levelname.txt")) {
            return "this is a Bedrock world; convert it to Java Edition with a converter such as Chunker, and import that";
        }
        if (has(".mcr"))
            return "this is a McRegion world, from before Minecraft 1.2; open a copy in Minecraft 1.12, then "
                    + Survey.UPGRADE;
        if (has(".linear")) return "its regions are in the Linear format; convert them back to .mca first";
        if (has(".slime")) return OTHER_LOADER;
        if (has(".zip")) return "there are no region files, but there is a zip; import that";
        return null;
    }

    private boolean has(String ending) {
        return tree.keySet().stream().anyMatch(path -> path.endsWith(ending));
    }

    private static String listed(List<String> folders) {
        return folders.stream()
                        .limit(12)
                        .map(folder -> Names.quote(bare(folder)))
                        .collect(Collectors.joining(", "))
                + (folders.size() > 12 ? " and more" : "");
    }

    private static String bare(String folder) {
        return folder.isEmpty() ? "" : folder.substring(0, folder.length() - 1);
    }
}
