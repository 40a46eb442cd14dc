package dev.chunkyard.cli;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Protobuf messages as the maps and lists that {@link Output} prints. Unlike in Protobuf's own JSON, numbers are numbers. */
final class Messages {
    private Messages() {}

    static Map<String, @Nullable Object> plain(Message message) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            boolean missing = field.hasPresence() && !message.hasField(field);
            fields.put(field.getJsonName(), missing ? null : plain(message.getField(field), field.isMapField()));
        }
        return fields;
    }

    /** A map's entries, largest value first. */
    static <N extends Comparable<N>> List<Map.Entry<String, N>> ranked(Map<String, N> counts) {
        return counts.entrySet().stream()
                .sorted(Map.Entry.<String, N>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .toList();
    }

    /** Text from a world, which must not be able to steer the terminal. */
    static String safe(String text) {
        return text.replaceAll("\\p{Cc}", "?");
    }

    private static Object plain(Object value, boolean isMap) {
        if (value instanceof Message message) return plain(message);
        if (!(value instanceof List<?> list)) return value;
        if (!isMap) return list.stream().map(item -> plain(item, false)).toList();
        Map<String, @Nullable Object> map = new TreeMap<>();
        for (Object item : list) {
            Map<String, @Nullable Object> entry = plain((Message) item);
            map.put(String.valueOf(entry.get("key")), entry.get("value"));
        }
        return map;
    }
}
