package dev.chunkyard.cli;

import dev.chunkyard.config.Values;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Points in time as people write and read them. */
final class Times implements ITypeConverter<Instant> {
    static final String HELP =
            "A TIME is an age such as 2h, a local time such as '2026-05-01 18:30', or 2026-05-01T16:30:00Z.";

    private static final DateTimeFormatter SHOWN = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss");
    private static final List<Function<String, Instant>> FORMS = List.of(
            text -> Instant.now().minus(Values.duration(text)),
            text -> OffsetDateTime.parse(text.replace(' ', 'T')).toInstant(),
            text -> local(LocalDateTime.parse(text.replace(' ', 'T'))),
            text -> local(LocalDate.parse(text).atStartOfDay()));

    @Override
    public Instant convert(String text) {
        return parse(text)
                .orElseThrow(() -> new TypeConversionException(
                        "'" + text + "' is no time. " + HELP.substring(0, HELP.length() - 1)));
    }

    static Optional<Instant> parse(String text) {
        for (Function<String, Instant> form : FORMS) {
            try {
                return Optional.of(Instant.ofEpochMilli(form.apply(text.strip()).toEpochMilli()));
            } catch (DateTimeException | IllegalArgumentException | ArithmeticException _) {
                // It may have the next form.
            }
        }
        return Optional.empty();
    }

    /** In this machine's zone, in a form that {@link #parse} reads. */
    static String show(long millis) {
        return SHOWN.format(Instant.ofEpochMilli(millis).atZone(ZoneId.systemDefault()));
    }

    static String notKept(long completeSinceMillis) {
        return "The history is complete only since " + show(completeSinceMillis) + ". Earlier changes may be missing.";
    }

    private static Instant local(LocalDateTime time) {
        return time.atZone(ZoneId.systemDefault()).toInstant();
    }
}
