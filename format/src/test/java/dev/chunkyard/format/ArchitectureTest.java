package dev.chunkyard.format;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final class WithNestedClasses implements SliceAssignment {
        @Override
        public SliceIdentifier getIdentifierOf(JavaClass type) {
            return SliceIdentifier.of(type.getName().replaceFirst("\\$.*", ""));
        }

        @Override
        public String getDescription() {
            return "top-level classes";
        }
    }

    @Test
    void noClassesFormACycle() {
        slices().assignedFrom(new WithNestedClasses())
                .should()
                .beFreeOfCycles()
                .check(new ClassFileImporter()
                        .importUrl(ChunkData.class
                                .getProtectionDomain()
                                .getCodeSource()
                                .getLocation()));
    }
}
