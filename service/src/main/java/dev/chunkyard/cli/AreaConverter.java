package dev.chunkyard.cli;

import dev.chunkyard.format.Box;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads every option of type {@link Box}: two corners in block coordinates, in any order. */
final class AreaConverter implements ITypeConverter<Box> {
    static final String LABEL = "x1,y1,z1:x2,y2,z2";

    private static final String NUMBER = " *([-+]?\\d{1,8}) *";
    private static final String CORNER = String.join(",", NUMBER, NUMBER, NUMBER);
    private static final Pattern AREA = Pattern.compile(CORNER + ":" + CORNER);

    @Override
    public Box convert(String text) {
        Matcher area = AREA.matcher(text);
        if (!area.matches())
            throw new TypeConversionException("give two corners in whole blocks as " + LABEL + ", not '" + text + "'");
        int[] n = IntStream.rangeClosed(1, 6)
                .map(i -> Integer.parseInt(area.group(i)))
                .toArray();
        return Box.between(n[0], n[1], n[2], n[3], n[4], n[5]);
    }
}
