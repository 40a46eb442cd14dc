package dev.chunkyard.backup.line;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Segment;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.NamePlace;
import dev.chunkyard.command.StateImage;
import dev.chunkyard.transport.Slots;
import dev.chunkyard.world.Refusal;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The backup of one server or cluster: the first group's line, and those of the groups that came of it. Without a time,
 * each search is for the newest state. It refuses where it would have to guess, or to give an older state or a part.
 */
public final class Family {
    /** The backup lacks a time. */
    private static final class Gap extends Exception {
        private final Refusal.Kind kind;

        Gap(Refusal.Kind kind, String message) {
            super(message, null, false, false);
            this.kind = kind;
        }
    }

    private interface Search<T> {
        T at(long millis) throws Gap, BadObjectException;
    }

    private final NavigableMap<Integer, List<Line>> groups = new TreeMap<>();

    private final Vault vault;
    private final Line first;
    private final List<Line> orphans;

    /** {@code orphans} are lines of groups that may have come of a split which {@code first} lacks. */
    Family(Vault vault, Line first, List<Line> others, List<Line> orphans) {
        this.vault = vault;
        this.first = first;
        this.orphans = orphans;
        groups.put(0, List.of(first));
        groups.putAll(
                others.stream().collect(Collectors.groupingBy(line -> line.id().group())));
    }

    public Line first() {
        return first;
    }

    /** Whether its worlds lie, or lay, in several groups. */
    public boolean isSpread() {
        return first.family() != 0;
    }

    /** Each group's part of a time, in the order of their slots. */
    public List<Moment> whole(@Nullable Instant at) throws BadObjectException {
        return find(this::whole, Line.millis(at));
    }

    /** The part of the group that had a name. Of the others it needs only those that handed the name on. */
    public Moment withName(String name, @Nullable Instant at) throws IOException {
        NamePlace place =
                NamePlace.newBuilder().setName(name).setSlot(Slots.of(name)).build();
        while (true) {
            int slot = place.getSlot();
            Moment moment = find(millis -> withSlot(slot, millis), Line.millis(at));
            if (moment.endSlot() - moment.group() < Slots.COUNT) place = latest(place, moment);
            if (moment.group() <= place.getSlot() && place.getSlot() < moment.endSlot()) return moment;
        }
    }

    /** The times at which every group can be restored, oldest first. */
    public List<Line.Span> spans() {
        return spans(this::whole);
    }

    private List<Moment> whole(long millis) throws Gap, BadObjectException {
        List<Moment> parts = new ArrayList<>();
        for (int slot = 0; slot < Slots.COUNT; slot = parts.getLast().endSlot()) {
            parts.add(withSlot(slot, millis));
            if (parts.getLast().group() != slot)
                throw new Gap(Refusal.Kind.PRECONDITION, "the groups' lines disagree on which had slot " + slot);
        }
        return parts;
    }

    private Moment withSlot(int slot, long millis) throws Gap, BadObjectException {
        String old = millis == Long.MAX_VALUE ? "" : " as old as " + Instant.ofEpochMilli(millis);
        for (List<Line> lines : groups.headMap(slot, true).descendingMap().values()) {
            if (!(Line.only(lines, millis) instanceof Line line)) continue;
            if (!(line.baseAt(millis) instanceof Base base)) {
                if (!line.problems().isEmpty()) throw line.problems().getFirst();
                continue;
            }

            Moment moment = new Moment(vault, line, base, millis);
            if (moment.endSlot() <= slot)
                throw new Gap(Refusal.Kind.NOT_FOUND, "group " + moment.endSlot() + " has no backup" + old);
            checkReaches(moment);
            return moment;
        }
        throw new Gap(
                Refusal.Kind.NOT_FOUND,
                "there is no backup in line " + first.id() + old + "; see `chunkyard backup list`");
    }

    private void checkReaches(Moment moment) throws Gap, BadObjectException {
        Line line = moment.line();
        long millis = moment.untilMillis();
        String backup = isSpread() ? "the backup of group " + moment.group() : "the backup";
        if (line.end(moment.base()) instanceof Instant end && millis > end.toEpochMilli()) {
            if (!line.problems().isEmpty()) throw line.problems().getFirst();
            throw new Gap(
                    Refusal.Kind.PRECONDITION,
                    millis == Long.MAX_VALUE
                            ? backup + " ends in a gap"
                            : Instant.ofEpochMilli(millis) + " lies in a gap of " + backup);
        }
        if (millis <= line.reach(moment.base()).toEpochMilli()) return;

        // A group that is idle looks like one that has stopped shipping, unless a group has come of it since.
        for (Line later : Iterables.concat(orphans, Iterables.concat(groups.values()))) {
            int group = later.id().group();
            long began = later.id().began().toEpochMilli();
            if (moment.group() < group
                    && group < moment.endSlot()
                    && moment.base().getMillis() < began + 1000
                    && began <= millis)
                throw new Gap(Refusal.Kind.PRECONDITION, backup + " ends before group " + group + " was split off");
        }
    }

    private <T> T find(Search<T> search, long millis) throws BadObjectException {
        try {
            return search.at(millis);
        } catch (Gap gap) {
            throw new Refusal(
                    gap.kind,
                    gap.getMessage()
                            + spans(search).reversed().stream()
                                    .filter(span -> span.to().toEpochMilli() < millis)
                                    .findFirst()
                                    .map(span -> ". For the last state before that, give --at " + span.to())
                                    .orElse(""));
        }
    }

    /** Tries each time at which the outcome may change. */
    private List<Line.Span> spans(Search<?> search) {
        SortedSet<Instant> turns = new TreeSet<>();
        Instant newest = Instant.EPOCH;
        for (Line line : Iterables.concat(orphans, Iterables.concat(groups.values()))) {
            turns.add(line.id().began());
            line.tail().getSplitsList().forEach(split -> turns.add(Instant.ofEpochMilli(split.getMillis())));
            for (Line.Span span : line.spans()) {
                turns.add(span.from());
                turns.add(span.to().plusMillis(1));
                newest = Comparators.max(newest, span.to());
            }
        }

        List<Line.Span> spans = new ArrayList<>();
        Instant from = null;
        for (Instant turn : turns) {
            if (succeeds(search, turn)) {
                if (from == null) from = turn;
            } else if (from != null) {
                spans.add(new Line.Span(from, turn.minusMillis(1), false));
                from = null;
            }
        }
        if (from != null) spans.add(new Line.Span(from, Comparators.max(from, newest), true));
        return spans;
    }

    private static boolean succeeds(Search<?> search, Instant at) {
        try {
            var _ = search.at(at.toEpochMilli());
            return true;
        } catch (Gap | BadObjectException | Refusal _) {
            return false;
        }
    }

    /** Where a group last knew a name to be, if that is later than {@code known}. */
    private static NamePlace latest(NamePlace known, Moment moment) throws IOException {
        List<NamePlace> places = new ArrayList<>(List.of(known));
        places.addAll(StateImage.parseFrom(moment.manifest().getImage())
                .getPlacement()
                .getNamesList());
        moment.replay((_, _, entries) -> {
            for (Segment.Entry entry : entries) {
                Command command = Command.parseFrom(entry.getCommand());
                if (command.hasPlaceName()) places.add(command.getPlaceName().getPlace());
            }
        });

        places.removeIf(place -> !place.getName().equals(known.getName()));
        return Collections.max(places, Comparator.comparingLong(NamePlace::getGeneration));
    }
}
