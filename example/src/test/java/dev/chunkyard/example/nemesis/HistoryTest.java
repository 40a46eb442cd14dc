package dev.chunkyard.example.nemesis;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The checker must notice each fault that it is there for. */
class HistoryTest {
    private static final History.Value ONE = new History.Value(1, "a"), TWO = new History.Value(2, "b");

    private final History history = new History();

    HistoryTest() {
        history.writes.add(new History.Write(10, 20, History.Value.FIRST, ONE, true));
        history.writes.add(new History.Write(30, 40, ONE, TWO, true));
        history.writes.add(new History.Write(31, 41, ONE, new History.Value(2, "c"), false));
        history.reads.add(new History.Read(35, 50, "a", ONE));
        history.holds.add(new History.Hold(10, 20, "a", 1, false));
    }

    @Test
    void aSoundHistoryPassesAndALostSaveDoesNot() {
        assertThat(history.faults(TWO)).isEmpty();
        assertThat(history.faults(ONE)).singleElement().asString().startsWith("lost");
    }

    @Test
    void twoSavesFromOneValueAreNoticed() {
        history.writes.add(new History.Write(50, 60, ONE, new History.Value(2, "d"), true));
        assertThat(history.faults(new History.Value(2, "d")))
                .singleElement()
                .asString()
                .startsWith("lost");
    }

    @Test
    void aStaleReadAndARefusedValueAreNoticed() {
        history.reads.add(new History.Read(41, 42, "a", ONE));
        history.reads.add(new History.Read(41, 42, "a", new History.Value(2, "c")));
        assertThat(history.faults(TWO)).map(fault -> fault.split(":", -1)[0]).containsExactly("stale", "never stored");
    }

    @Test
    void overlappingClaimsAreNoticed() {
        history.holds.add(new History.Hold(19, 30, "b", 2, false));
        assertThat(history.faults(TWO)).singleElement().asString().startsWith("two holders");
    }
}
