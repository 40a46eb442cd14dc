import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Lays out the archive's docs and template, for a reader who has no checkout: they name the {@code chunkyard} command and
 * this version, and a link to what the archive lacks becomes its text. Takes the checkout, a folder and the version.
 */
final class Manual {
    private static final List<String> SHIPPED = List.of("LICENSE", "CHANGELOG.md", "docs", "template");
    private static final Pattern LEFTOVER = Pattern.compile("template/(build|\\.gradle|\\.idea)/.*");
    private static final Pattern CODE_OR_LINK =
            Pattern.compile("(?s)```.*?```|`[^`]*`|\\[([^\\]]*)]\\(([^):#]+)(#[^)]*)?\\)");
    private static final Pattern VERSION = Pattern.compile(
            "(dev\\.chunkyard:[a-z-]+:|chunkyardVersion=|<artifactId>chunkyard-[a-z]+</artifactId>\\s*<version>)\\d[\\w.-]*\\w");

    private final Path checkout;
    private final String version;
    /** By their path in the archive. */
    private final Map<Path, Path> files = new HashMap<>();

    private Manual(Path checkout, String version) throws IOException {
        this.checkout = checkout;
        this.version = version;
        files.put(Path.of("README.md"), checkout.resolve("service/src/dist/README.md"));
        for (String name : SHIPPED) {
            try (Stream<Path> all = Files.walk(checkout.resolve(name))) {
                all.filter(Files::isRegularFile).forEach(file -> files.put(checkout.relativize(file), file));
            }
        }
        files.keySet().removeIf(path -> LEFTOVER.matcher(path.toString().replace('\\', '/')).matches());
    }

    public static void main(String[] args) throws IOException {
        new Manual(Path.of(args[0]), args[2]).writeTo(Path.of(args[1]));
    }

    private void writeTo(Path folder) throws IOException {
        for (Path path : files.keySet()) {
            Path source = files.get(path), target = folder.resolve(path);
            Files.createDirectories(target.getParent());
            if (path.toString().matches(".*\\.(md|properties)"))
                Files.writeString(target, rewrite(path, Files.readString(source)));
            else Files.copy(source, target, StandardCopyOption.REPLACE_EXISTING);
        }
    }

    private String rewrite(Path page, String text) {
        text = text.replace("./dev run", "chunkyard").replace("./dev", "CHECKOUT/dev");
        if (!page.endsWith("CHANGELOG.md")) text = VERSION.matcher(text).replaceAll("$1" + version);
        return CODE_OR_LINK.matcher(text).replaceAll(match -> Matcher.quoteReplacement(relink(page, match)));
    }

    private String relink(Path page, MatchResult link) {
        if (link.group(2) == null) return link.group();
        Path target = page.resolveSibling(link.group(2)).normalize();
        if (files.keySet().stream().anyMatch(file -> file.startsWith(target))) return link.group();
        if (Files.exists(checkout.resolve(target))) return link.group(1);
        throw new IllegalStateException(page + " links to " + link.group(2) + ", which does not exist");
    }
}
