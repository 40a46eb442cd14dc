package dev.chunkyard.crash;

import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.format.Hashes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Copies a disk before each call that changes it, with what is promised then. For jobs that have no {@link Life}. */
final class PowerCuts {
    /** Fails unless a disk that has lost power is as it should be. It may change that disk. */
    interface Promise {
        void check(SimulatedDisk disk) throws IOException;
    }

    private record Cut(SimulatedDisk disk, Promise promise, int losses, String when) {}

    private static final int LOSSES_A_CALL = 4;
    private static final int LOSSES_A_PROMISE = 24;

    private final List<Cut> cuts = new ArrayList<>();
    private final SimulatedDisk disk;
    private Promise promise;

    PowerCuts(SimulatedDisk disk, Promise first) {
        this.disk = disk;
        promise = first;
        disk.hook((call, path) -> {
            if (call.changesTheDisk()) note(LOSSES_A_CALL, "before " + call + " " + path);
        });
    }

    /** Takes the place of the last promise, from now on. */
    synchronized void promise(String after, Promise next) {
        promise = next;
        note(LOSSES_A_PROMISE, "after " + after);
    }

    synchronized void check(Predicate<SimulatedDisk> worthChecking) {
        for (int i = 0; i < cuts.size(); i++) {
            Cut cut = cuts.get(i);
            if (!worthChecking.test(cut.disk())) continue;
            for (int loss = 0; loss < cut.losses(); loss++) {
                try {
                    cut.promise().check(cut.disk().afterPowerLoss(Hashes.mix(i, loss)));
                } catch (IOException | RuntimeException | AssertionError e) {
                    throw new AssertionError("cut " + i + ", " + cut.when() + " > power loss " + loss + ": " + e, e);
                }
            }
        }
    }

    /** The disk as a kill at each cut would leave it. */
    synchronized List<SimulatedDisk> kills() {
        return cuts.stream().map(cut -> cut.disk().afterKill()).toList();
    }

    private synchronized void note(int losses, String when) {
        cuts.add(new Cut(disk.afterKill(), promise, losses, when));
    }
}
