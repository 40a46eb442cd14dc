package dev.chunkyard.crash;

import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.format.Hashes;
import dev.chunkyard.group.Group;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;

/** Ends a workload at each of its calls in every way, recovers, and compares with the model. A seed decides it all. */
final class Crashes {
    private static final int POWER_LOSSES_A_MOMENT = 4;
    private static final int MOMENTS_A_SECOND_LIFE = 4;

    private final Set<Long> checked = new HashSet<>();
    private final Set<Long> images = new HashSet<>();
    private final Predicate<SimulatedDisk> worthChecking;

    Crashes(Predicate<SimulatedDisk> worthChecking) {
        this.worthChecking = worthChecking;
    }

    /** How many different disks were recovered and checked. */
    int distinct() {
        return images.size();
    }

    /** Runs a workload to a clean stop. */
    static List<Life.Moment> moments(SimulatedDisk disk, List<Step.Maker> workload, long seed) throws IOException {
        try (Life life = new Life(beginning(disk, seed), (_, _) -> {})) {
            if (seed % 2 == 1) life.disk.transferShort();
            life.start();
            Random random = new Random(seed);
            for (Step.Maker maker : workload) life.run(maker.make(life.model(), random));
            life.check();
            life.stop();
            return life.moments();
        }
    }

    static Life.Moment beginning(SimulatedDisk disk, long seed) {
        return new Life.Moment(disk, List.of(Workload.START), null, "seed " + seed);
    }

    void losePower(Life.Moment moment) {
        for (int seed = 0; seed < POWER_LOSSES_A_MOMENT; seed++) losePower(moment, seed);
    }

    /** Kills the process, lets another recover and work, and cuts its power at some of its calls and at its end. */
    void killThenLosePower(Life.Moment moment) {
        crashAgain(moment);
    }

    /** As {@link #killThenLosePower}, but the first crash is a power loss too. */
    void losePowerTwice(Life.Moment moment) {
        crashAgain(moment.afterPowerLoss(POWER_LOSSES_A_MOMENT));
    }

    private void crashAgain(Life.Moment moment) {
        Random random = new Random(moment.trail().hashCode());
        List<Life.Moment> moments = new ArrayList<>();
        try (Life life = new Life(moment, (_, _) -> {})) {
            life.start();
            images.add(Hashes.mix(moment.disk().fingerprint(), 1));
            // The world that was being worked on is the one whose names may be unsynced.
            life.run(Workload.lamp(life.model().worlds().lastKey()).make(life.model(), random));
            moments.add(life.now());
            life.run(Workload.checkpoint().make(life.model(), random));
            moments.add(life.now());
            List<Life.Moment> all = life.moments().stream()
                    .filter(each -> worthChecking.test(each.disk()))
                    .toList();
            for (int i = 2; i < MOMENTS_A_SECOND_LIFE && !all.isEmpty(); i++)
                moments.add(all.get(random.nextInt(all.size())));
        } catch (IOException | RuntimeException | AssertionError e) {
            throw new AssertionError(moment.trail() + " > restart: " + e, e);
        }
        for (Life.Moment later : moments) losePower(later, random.nextInt(1000));
    }

    void losePower(Life.Moment moment, long seed) {
        if (!worthChecking.test(moment.disk())) return;
        Life.Moment crash = moment.afterPowerLoss(Hashes.mix(moment.trail().hashCode(), seed) & 0xFFFFF);
        long image = crash.disk().fingerprint();
        if (!checked.add(Hashes.mix(image, crash.allowed().hashCode()))) return;
        images.add(image);
        Group store = null;
        try {
            store = Life.open(crash.disk(), Life.SETTINGS);
            Model.match(store, crash.allowed());
        } catch (IOException | RuntimeException | AssertionError e) {
            throw new AssertionError(crash.trail() + ": " + e, e);
        } finally {
            Life.abandon(crash.disk(), store);
        }
    }
}
