package dev.chunkyard.backup.line;

import com.google.protobuf.Message;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.Uuid;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * What a command names, found without knowing its kind, so that a new kind needs nothing of the backup.
 *
 * @param staged whether it has a field of that name, and so needs a folder in staging that is named after one of the ids
 */
public record Mentions(Set<UUID> ids, Set<String> texts, boolean staged) {
    public static Mentions of(Command command) {
        if (command.hasCommitSave())
            return new Mentions(Set.of(Fields.id(command.getCommitSave().getWorld())), Set.of(), false);
        Set<UUID> ids = new HashSet<>();
        Set<String> texts = new HashSet<>();
        boolean staged = collect(command, ids, texts);
        return new Mentions(ids, texts, staged);
    }

    private static boolean collect(Object value, Set<UUID> ids, Set<String> texts) {
        boolean staged = false;
        switch (value) {
            case Uuid id -> ids.add(Fields.id(id));
            case String text -> texts.add(text);
            case List<?> list -> {
                for (Object item : list) staged |= collect(item, ids, texts);
            }
            case Message message -> {
                for (var field : message.getAllFields().entrySet())
                    staged |= collect(field.getValue(), ids, texts)
                            || field.getKey().getName().equals("staged");
            }
            default -> {}
        }
        return staged;
    }
}
