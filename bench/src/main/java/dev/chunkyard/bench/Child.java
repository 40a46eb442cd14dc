package dev.chunkyard.bench;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A process that is spoken to in lines: usually Java on this class path, with the launcher's options. */
final class Child implements AutoCloseable {

    private final String name;
    private final Process process;

    Child(List<String> options, Class<?> main, List<String> arguments) throws IOException {
        this(main.getName(), command(options, main, arguments));
    }

    Child(String name, ProcessBuilder command) throws IOException {
        this.name = name;
        process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    }

    /** Without the variables that would configure a server, so that it runs with its defaults. */
    static ProcessBuilder command(List<String> options, Class<?> main, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(tool("java"), "-cp", System.getProperty("java.class.path")));
        command.add(launcherOptions("jvm.options"));
        command.addAll(options);
        command.add(main.getName());
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment()
                .keySet()
                .removeIf(key -> key.startsWith("CHUNKYARD_") && !key.equals("CHUNKYARD_TEST_WORLDS"));
        return builder;
    }

    /** The argument that has Java read one of the launcher's files, whose folder {@code ./dev} names. */
    static String launcherOptions(String file) {
        return "@" + Path.of(System.getProperty("chunkyard.libexec"), file);
    }

    static String tool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    /** Skips lines until one matches. */
    @CanIgnoreReturnValue
    Matcher expect(String regex) throws IOException {
        Pattern pattern = Pattern.compile(regex);
        for (String line; (line = process.inputReader(StandardCharsets.UTF_8).readLine()) != null; ) {
            Matcher match = pattern.matcher(line);
            if (match.matches()) return match;
        }
        throw new IOException(name + " ended before it said: " + regex);
    }

    void tell(String line) throws IOException {
        process.outputWriter(StandardCharsets.UTF_8).append(line).append('\n').flush();
    }

    @Override
    public void close() {
        handle().destroy();
        process.onExit().join();
    }
}
