package dev.chunkyard.backup.line;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.backup.store.ObjectStore;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A line's folder in the store, and the names of its objects. Numbers have a fixed width, so that names sort as they do. */
public record LineId(String name) {
    private static final Pattern FORM = Pattern.compile("(\\d{8}-\\d{6})-[0-9a-f]{8}(?:-([0-9a-f]{8})-(\\d{1,4}))?");
    private static final Pattern NUMBERED = Pattern.compile("[0-9a-f]{16}(-[0-9a-f]{16})?");
    private static final DateTimeFormatter BEGUN =
            DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);

    /** The folders of a line. */
    public enum Kind {
        LOG,
        BASES,
        PACKS,
        STAGED
    }

    public static LineId fresh(Instant now, int random) {
        return new LineId(BEGUN.format(now) + "-" + HexFormat.of().toHexDigits(random));
    }

    /** For a group other than the first, whose line begins before there is a family. */
    public LineId within(int family, int group) {
        return group == 0 ? this : new LineId(name + "-" + HexFormat.of().toHexDigits(family) + "-" + group);
    }

    /** Oldest first. */
    public static List<LineId> all(ObjectStore store) throws IOException {
        return store.folders().stream()
                .filter(FORM.asMatchPredicate())
                .map(LineId::new)
                .toList();
    }

    public int group() {
        return part(3) instanceof String number ? Integer.parseInt(number) : 0;
    }

    /** 0 for the first group's. */
    int family() {
        return part(2) instanceof String digits ? HexFormat.fromHexDigits(digits) : 0;
    }

    /** To the second. */
    Instant began() {
        return BEGUN.parse(requireNonNull(part(1)), Instant::from);
    }

    private @Nullable String part(int number) {
        Matcher parts = FORM.matcher(name);
        return parts.matches() ? parts.group(number) : null;
    }

    public String head() {
        return name + "/head";
    }

    public String segment(long number) {
        return object(Kind.LOG, hex(number));
    }

    public String manifest(long id) {
        return object(Kind.BASES, hex(id));
    }

    public String pack(long id) {
        return object(Kind.PACKS, hex(id));
    }

    public String stagedPack(long index, long id) {
        return object(Kind.STAGED, hex(index) + "-" + hex(id));
    }

    /** The objects of a kind whose names start with a number strictly between two others, and that number. */
    public NavigableMap<String, Long> list(ObjectStore store, Kind kind, long after, long before) throws IOException {
        NavigableMap<String, Long> found = new TreeMap<>();
        for (String last : store.list(folder(kind), hex(after) + "z", hex(before))) {
            if (NUMBERED.matcher(last).matches())
                found.put(object(kind, last), HexFormat.fromHexDigitsToLong(last, 0, 16));
        }
        return found;
    }

    private String object(Kind kind, String last) {
        return folder(kind) + "/" + last;
    }

    private String folder(Kind kind) {
        return name + "/" + kind.name().toLowerCase(Locale.ROOT);
    }

    private static String hex(long number) {
        return HexFormat.of().toHexDigits(number);
    }

    @Override
    public String toString() {
        return name;
    }
}
