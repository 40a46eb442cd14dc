package dev.chunkyard.cli;

import java.io.Console;
import picocli.CommandLine.Option;

/** The {@code --yes} option of the commands that destroy. */
final class Confirmation {
    @Option(
            names = {"-y", "--yes"},
            order = 901,
            description = "Do not ask first.")
    private boolean yes;

    /** Whether the answer came with the command. */
    boolean isGiven() {
        return yes;
    }

    /** Returns only if the user agrees to {@code question}, which ends in a question mark. */
    void require(String question) {
        if (yes) return;
        if (!(System.console() instanceof Console console && console.isTerminal()))
            throw new Failure(Exit.USAGE, question + " There is no terminal to ask, so pass --yes");
        String answer = console.readLine("%s [y/N] ", question);
        if (answer == null || !answer.strip().matches("(?i)y|yes"))
            throw new Failure(Exit.FAILED, "nothing was changed");
    }
}
