package dev.chunkyard.client;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLIENT = new ClassFileImporter()
            .importUrl(Chunkyard.class.getProtectionDomain().getCodeSource().getLocation());

    private record Slices(Function<JavaClass, String> name) implements SliceAssignment {
        @Override
        public SliceIdentifier getIdentifierOf(JavaClass type) {
            return type.getPackageName().startsWith("dev.chunkyard.client")
                    ? SliceIdentifier.of(name.apply(type))
                    : SliceIdentifier.ignore();
        }

        @Override
        public String getDescription() {
            return "the client's slices";
        }
    }

    /** The public errors, conflicts and pages of history lie below everything, and the rest of the public package above. */
    @Test
    void noPackagesFormACycle() {
        Slices packages = new Slices(type -> outermost(type).equals(Conflict.class.getName())
                        || outermost(type).equals(HistoryPage.class.getName())
                        || outermost(type).endsWith("Exception")
                ? "errors"
                : type.getPackageName());
        slices().assignedFrom(packages).should().beFreeOfCycles().check(CLIENT);
    }

    @Test
    void noClassesFormACycle() {
        slices().assignedFrom(new Slices(ArchitectureTest::outermost))
                .should()
                .beFreeOfCycles()
                .check(CLIENT);
    }

    @Test
    void protobufStopsAtTheEdge() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.rpc")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.chunkyard.v1..", "com.google.protobuf..")
                .check(CLIENT);
    }

    @Test
    void aChunksStateMachineIsPure() {
        noClasses()
                .that()
                .resideInAPackage("..internal.sync")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "net.minestom..", "io.grpc..", "java.time..", "java.util.concurrent..", "..internal.rpc")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(System.class, Thread.class)
                .check(CLIENT);
    }

    @Test
    void onlyOnePackageReflects() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.minestom")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Field.class, Method.class, VarHandle.class)
                .check(CLIENT);
    }

    private static String outermost(JavaClass type) {
        return type.getName().replaceFirst("\\$.*", "");
    }
}
