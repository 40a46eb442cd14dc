package dev.chunkyard;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.chunkyard.cli.Main;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** From the outside in. No package may use one on an earlier line. */
    private static final List<List<String>> ORDER = List.of(
            List.of("cli"),
            List.of("server"),
            List.of("rpc", "http", "source"),
            List.of("access", "snapshot", "repair"),
            List.of("transfer"),
            List.of("survey", "map"),
            List.of("world"),
            List.of("journal", "region", "schedule"),
            List.of("disk", "metrics", "config"));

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
    void generatedMessagesStopAtTheEdge() {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(Stream.of("cli", "rpc")))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.chunkyard.v1..", "com.google.protobuf..")
                .check(SERVICE);
    }

    @Test
    void theStoreReachesFilesOnlyThroughTheDiskSeam() {
        noClasses()
                .that()
                .resideInAnyPackage(packages(Stream.of("world", "journal", "region")))
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java.nio.file.Files|java.nio.channels.FileChannel|java.io.(RandomAccess)?File")
                .check(SERVICE);
    }

    private static String[] packages(Stream<String> names) {
        return names.map(name -> "dev.chunkyard." + name + "..").toArray(String[]::new);
    }
}
