package dev.chunkyard;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.methods;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.ArchCondition;
import com.tngtech.archunit.lang.ConditionEvents;
import com.tngtech.archunit.lang.SimpleConditionEvent;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import dev.chunkyard.cli.Main;
import dev.chunkyard.command.Command;
import dev.chunkyard.group.Group;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.ChangesState;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** From the outside in. No package may use one on an earlier line. */
    private static final List<List<String>> ORDER = List.of(
            List.of("cli"),
            List.of("server"),
            List.of("rpc", "http", "source"),
            List.of("node", "spread"),
            List.of("group", "cluster", "peer", "raft", "access"),
            List.of("backup", "snapshot", "repair"),
            List.of("transfer"),
            List.of("survey", "map", "watch", "admin"),
            List.of("claim", "load", "history"),
            List.of("commit", "checkpoint"),
            List.of("state"),
            List.of("writeback"),
            List.of("lighting", "catalogue"),
            List.of("feed", "cache"),
            List.of("world"),
            List.of("log", "region"),
            List.of("disk", "schedule", "command", "metrics", "config"));

    private static final JavaClasses SERVICE = new ClassFileImporter()
            .importUrl(Main.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void dependenciesPointInwards() {
        for (int layer = 1; layer < ORDER.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(ORDER.get(layer).stream()))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(
                            packages(ORDER.subList(0, layer).stream().flatMap(List::stream)))
                    .check(SERVICE);
        }
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("dev.chunkyard.(*)..").should().beFreeOfCycles().check(SERVICE);
    }

    @Test
    void everyPackageHasItsPlace() {
        classes()
                .should()
                .resideInAnyPackage(packages(ORDER.stream().flatMap(List::stream)))
                .check(SERVICE);
    }

    @Test
    void noClassesFormACycleUnlessNestedOrOfOneSealedFamily() {
        slices().assignedFrom(new SliceAssignment() {
                    @Override
                    public SliceIdentifier getIdentifierOf(JavaClass type) {
                        if (type.getPackageName().equals(Command.class.getPackageName()))
                            return SliceIdentifier.ignore();
                        Class<?> top = type.reflect().getNestHost();
                        return SliceIdentifier.of(Stream.of(top.getInterfaces())
                                .filter(Class::isSealed)
                                .findFirst()
                                .orElse(top)
                                .getName());
                    }

                    @Override
                    public String getDescription() {
                        return "top-level classes";
                    }
                })
                .should()
                .beFreeOfCycles()
                .check(SERVICE);
    }

    @Test
    void onlyTheStateMachineChangesReplicatedState() {
        methods()
                .that()
                .areAnnotatedWith(ChangesState.class)
                .should(new ArchCondition<JavaMethod>("be used only in the state package") {
                    @Override
                    public void check(JavaMethod method, ConditionEvents events) {
                        Stream.concat(method.getCallsOfSelf().stream(), method.getReferencesToSelf().stream())
                                .filter(use -> !use.getOriginOwner()
                                        .getPackageName()
                                        .equals(StateMachine.class.getPackageName()))
                                .forEach(use -> events.add(SimpleConditionEvent.violated(use, use.getDescription())));
                    }
                })
                .check(SERVICE);
        // The tables' own changes are package-private. That leaves the way in.
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(Stream.of("log", "raft", "state")))
                .should()
                .accessTargetWhere(DescribedPredicate.describe(
                        "applies a command",
                        access -> access.getName().equals("apply")
                                && access.getTargetOwner().isAssignableTo(CommandLog.Applier.class)))
                .check(SERVICE);
    }

    @Test
    void theStateMachineReadsNoClockAndMakesNoId() {
        noClasses()
                .that()
                .resideInAPackage(StateMachine.class.getPackageName())
                .should()
                .accessTargetWhere(DescribedPredicate.describe(
                        "is a clock or chance",
                        access -> access.getName().matches("now|nanoTime|currentTimeMillis|random.*")
                                || access.getTargetOwner().getName().matches(".*(Random.*|Clock|InstantSource)")))
                .check(SERVICE);
    }

    @Test
    void onlyTheServersWiringTakesPartsFromAGroup() {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(Stream.of("server", "group")))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(Group.class.getPackageName())
                .check(SERVICE);
    }

    @Test
    void generatedMessagesStopAtTheEdge() {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(Stream.of("cli", "rpc")))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.chunkyard.v1..", "io.grpc.stub..")
                .check(SERVICE);
    }

    @Test
    void theStoreReachesFilesOnlyThroughTheDiskSeam() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        packages(ORDER.subList(7, ORDER.size() - 1).stream().flatMap(List::stream)))
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java.nio.file.Files|java.nio.channels.FileChannel|java.io.(RandomAccess)?File")
                .check(SERVICE);
    }

    private static String[] packages(Stream<String> names) {
        return names.map(name -> "dev.chunkyard." + name + "..").toArray(String[]::new);
    }
}
