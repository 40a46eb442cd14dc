package dev.chunkyard.example.nemesis;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * What shards asked for and were told, and the model that it must fit. All shards count one number up: each reads it,
 * and saves the next with a mark of its own, which is refused if another came first. Times are one process's nanos.
 */
final class History {
    record Value(int count, String mark) {
        static final Value FIRST = new Value(0, "");

        static Value parse(String text) {
            return text == null ? FIRST : new Value(Integer.parseInt(text.split(" ", -1)[0]), text.split(" ", -1)[1]);
        }

        String text() {
            return count + " " + mark;
        }
    }

    record Write(long start, long end, Value from, Value to, boolean stored) {}

    record Read(long start, long end, String reader, Value value) {}

    /** From after the grant until before the release. */
    record Hold(long start, long end, String holder, long token, boolean lost) {}

    final Queue<Write> writes = new ConcurrentLinkedQueue<>();
    final Queue<Read> reads = new ConcurrentLinkedQueue<>();
    final Queue<Hold> holds = new ConcurrentLinkedQueue<>();

    /** What is wrong, given the value at the end, when every save has been answered. */
    List<String> faults(Value last) {
        List<String> faults = new ArrayList<>();
        List<Write> chain = writes.stream()
                .filter(Write::stored)
                .sorted(Comparator.comparingInt(write -> write.to().count()))
                .toList();
        Map<Value, Write> stored = new HashMap<>();
        Value value = Value.FIRST;
        for (Write write : chain) {
            if (!write.from().equals(value)) faults.add("lost or applied unanswered: " + write + " follows " + value);
            stored.put(write.to(), write);
            value = write.to();
        }
        if (!value.equals(last))
            faults.add("lost or applied twice: the last answer was " + value + ", and the world has " + last);

        List<Write> byAnswer =
                chain.stream().sorted(Comparator.comparingLong(Write::end)).toList();
        NavigableMap<Long, Integer> known = new TreeMap<>(Map.of(Long.MIN_VALUE, 0));
        byAnswer.forEach(write -> known.put(
                write.end(), Math.max(known.lastEntry().getValue(), write.to().count())));
        for (Read read : reads) {
            int answered = known.lowerEntry(read.start()).getValue();
            if (read.value().count() < answered)
                faults.add("stale: " + read + " began after " + answered + " was answered");
            if (!read.value().equals(Value.FIRST)
                    && !(stored.get(read.value()) instanceof Write write && write.start() < read.end()))
                faults.add("never stored: " + read);
        }
        for (Write write : writes) {
            // Only another save can be the reason, and it must have begun by then.
            int next = write.from().count();
            if (!write.stored() && (next >= chain.size() || chain.get(next).start() > write.end()))
                faults.add("refused for no reason: " + write);
        }

        Hold before = null;
        for (Hold hold :
                holds.stream().sorted(Comparator.comparingLong(Hold::start)).toList()) {
            if (hold.lost()) faults.add("lapsed: " + hold);
            if (before != null && (hold.start() < before.end() || hold.token() <= before.token()))
                faults.add("two holders: " + before + " and " + hold);
            before = hold;
        }
        return faults;
    }
}
