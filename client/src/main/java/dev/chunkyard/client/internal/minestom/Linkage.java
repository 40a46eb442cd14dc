package dev.chunkyard.client.internal.minestom;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.FieldRefEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Finds what the client's class files refer to and this Minestom does not have. The JVM would find each only at its
 * first use, on some background thread in the middle of a game. No class is loaded, so optional libraries stay optional.
 */
final class Linkage {
    /** Not a constant, since a fat jar may move the client to another package. */
    private static final String CLIENT =
            Linkage.class.getPackageName().replace("internal.minestom", "").replace('.', '/');

    private static final String MINESTOM = "net/minestom/";

    private final Map<String, Optional<ClassModel>> classes = new HashMap<>();

    private Linkage() {}

    /** The classes and members that are missing, in order. */
    static List<String> missing() {
        return new Linkage().missingFrom(CLIENT + "Chunkyard");
    }

    private List<String> missingFrom(String root) {
        Set<String> missing = new TreeSet<>();
        Set<String> seen = new HashSet<>(Set.of(root));
        Deque<String> waiting = new ArrayDeque<>(seen);
        while (!waiting.isEmpty()) {
            if (!(read(waiting.remove()).orElse(null) instanceof ClassModel client)) continue;
            for (PoolEntry entry : client.constantPool()) {
                if (entry instanceof ClassEntry type) {
                    String name = type.asInternalName();
                    if (name.startsWith(CLIENT) && seen.add(name)) waiting.add(name);
                    if (name.startsWith(MINESTOM) && read(name).isEmpty()) missing.add(simple(name));
                } else if (entry instanceof MemberRefEntry member && isMissing(member)) {
                    missing.add(simple(member.owner().asInternalName()) + "." + member.name()
                            + (member instanceof FieldRefEntry ? "" : "()"));
                }
            }
        }
        return List.copyOf(missing);
    }

    /** A reference names a class of the client for a member that it inherits from Minestom. */
    private boolean isMissing(MemberRefEntry member) {
        String owner = member.owner().asInternalName();
        if (!owner.startsWith(MINESTOM) && !owner.startsWith(CLIENT)) return false;
        return read(owner).filter(type -> !has(type, member)).isPresent();
    }

    private boolean has(ClassModel type, MemberRefEntry member) {
        if (declares(type, member)) return true;
        return !member.name().equalsString("<init>")
                && Stream.concat(type.superclass().stream(), type.interfaces().stream())
                        .flatMap(parent -> read(parent.asInternalName()).stream())
                        .anyMatch(parent -> has(parent, member));
    }

    private static boolean declares(ClassModel type, MemberRefEntry member) {
        boolean ours = type.thisClass().asInternalName().startsWith(CLIENT);
        int open = ClassFile.ACC_PUBLIC | ClassFile.ACC_PROTECTED;
        String name = member.name().stringValue(), descriptor = member.type().stringValue();
        return member instanceof FieldRefEntry
                ? type.fields().stream()
                        .anyMatch(field -> field.fieldName().equalsString(name)
                                && field.fieldType().equalsString(descriptor)
                                && (ours || (field.flags().flagsMask() & open) != 0))
                : type.methods().stream()
                        .anyMatch(method -> method.methodName().equalsString(name)
                                && method.methodType().equalsString(descriptor)
                                && (ours || (method.flags().flagsMask() & open) != 0));
    }

    private Optional<ClassModel> read(String name) {
        return classes.computeIfAbsent(name, _ -> {
            try (InputStream in = Linkage.class.getClassLoader().getResourceAsStream(name + ".class")) {
                return in == null
                        ? Optional.empty()
                        : Optional.of(ClassFile.of().parse(in.readAllBytes()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static String simple(String name) {
        return name.substring(name.lastIndexOf('/') + 1).replace('$', '.');
    }
}
