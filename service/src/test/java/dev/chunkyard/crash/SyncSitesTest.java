package dev.chunkyard.crash;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.chunkyard.disk.SimulatedDisk;
import dev.chunkyard.group.Group;
import dev.chunkyard.source.ExportTarget;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Finds every sync in the server's class files, and shows that the crash test would notice if it were removed. */
@ExtendWith(QuietLog.class)
class SyncSitesTest {
    private static final Set<String> SYNCS = Set.of("sync", "syncDirectory");
    private static final int SEEDS = 4;

    static Stream<String> sites() {
        return new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importUrl(Group.class
                                .getProtectionDomain()
                                .getCodeSource()
                                .getLocation())
                        .stream()
                        .flatMap(type -> type.getCodeUnitAccessesFromSelf().stream())
                        .filter(call -> SYNCS.contains(call.getName())
                                && !SYNCS.contains(call.getOrigin().getName()))
                        // The command writes an export to its own machine, past the server's disk.
                        .filter(call -> !call.getOriginOwner().isEquivalentTo(ExportTarget.class))
                        .map(call -> call.getOriginOwner().getName() + ":" + call.getLineNumber())
                        .sorted();
    }

    @ParameterizedTest
    @MethodSource("sites")
    void someCrashFailsWithoutTheSyncAt(String site) throws IOException {
        AssertionError failure = Scenario.withSync(site) instanceof Scenario scenario
                ? failureOf(scenario, site)
                : failureOfAServer(site);
        if (failure == null)
            throw new AssertionError("no crash needs the sync at " + site
                    + ": delete it, or add what needs it to a workload or a scenario");
        System.out.println(site + " is needed: " + failure.getMessage());
    }

    private static AssertionError failureOf(Scenario scenario, String site) throws IOException {
        SimulatedDisk disk = new SimulatedDisk();
        disk.ignoreSyncsAt(site);
        PowerCuts cuts = scenario.run(disk);
        try {
            cuts.check(SimulatedDisk::isNeglected);
            return null;
        } catch (AssertionError failure) {
            return failure;
        }
    }

    private static AssertionError failureOfAServer(String site) throws IOException {
        Crashes crashes = new Crashes(SimulatedDisk::isNeglected);
        for (long seed = 0; seed < SEEDS; seed++) {
            SimulatedDisk disk = Workload.disk();
            disk.ignoreSyncsAt(site);
            List<Life.Moment> moments = Crashes.moments(disk, workload(site, seed), seed);
            try {
                moments.forEach(crashes::losePower);
                // A kill matters where it leaves something unsynced.
                moments.stream()
                        .filter(moment -> moment.trail().contains("(SYNC"))
                        .forEach(crashes::killThenLosePower);
            } catch (AssertionError failure) {
                return failure;
            }
        }
        return null;
    }

    private static List<Step.Maker> workload(String site, long seed) {
        if (MapSteps.hasSync(site)) return MapSteps.workload();
        if (Arrivals.hasSync(site)) return Arrivals.workload();
        return Backups.hasSync(site) ? Backups.workload() : Workload.mixed(seed);
    }
}
