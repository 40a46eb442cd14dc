package dev.chunkyard.backup.store;

import com.google.crypto.tink.Aead;
import com.google.protobuf.ByteString;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads and writes objects in the envelope that backup.proto describes, which binds each to its name. */
public record Vault(ObjectStore store, @Nullable Aead key) {
    private static final int MAGIC = 0x4359424B;
    private static final byte FORMAT = 1;
    private static final int HEAD_BYTES = 6;

    public void write(String name, byte[] content) throws IOException {
        store.put(name, seal(name, content));
    }

    public boolean writeIfAbsent(String name, byte[] content) throws IOException {
        return store.putIfAbsent(name, seal(name, content));
    }

    public ByteString read(String name) throws IOException {
        if (store.get(name) instanceof byte[] sealed) return open(name, sealed);
        throw new BadObjectException(name, "is missing");
    }

    public <T> T read(String name, Parser<T> parser) throws IOException {
        return parser.parseFrom(read(name));
    }

    /** Null if it is missing. */
    public <T> @Nullable T find(String name, Parser<T> parser) throws IOException {
        return store.get(name) instanceof byte[] sealed ? parser.parseFrom(open(name, sealed)) : null;
    }

    private byte[] seal(String name, byte[] content) {
        try {
            byte[] body = key == null ? content : key.encrypt(content, name.getBytes(StandardCharsets.UTF_8));
            ByteBuffer out = ByteBuffer.allocate(HEAD_BYTES + body.length + (key == null ? Integer.BYTES : 0))
                    .putInt(MAGIC)
                    .put(FORMAT)
                    .put((byte) (key == null ? 0 : 1))
                    .put(body);
            if (key == null) out.putInt(checksum(name, content, 0, content.length));
            return out.array();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private ByteString open(String name, byte[] sealed) throws BadObjectException {
        ByteBuffer in = ByteBuffer.wrap(sealed);
        int length = sealed.length - HEAD_BYTES - Integer.BYTES;
        if (length < 0 || in.getInt() != MAGIC) throw new BadObjectException(name, "is damaged");
        if (in.get() != FORMAT) throw new BadObjectException(name, "is damaged, or needs a newer Chunkyard");
        byte flag = in.get();
        if (flag != 0 && flag != 1) throw new BadObjectException(name, "is damaged");
        boolean encrypted = flag == 1;
        if (key == null) {
            if (encrypted) throw new BadObjectException(name, "is encrypted; give --backup-key-file");
            if (in.getInt(HEAD_BYTES + length) != checksum(name, sealed, HEAD_BYTES, length))
                throw new BadObjectException(name, "is damaged");
            return UnsafeByteOperations.unsafeWrap(sealed, HEAD_BYTES, length);
        }
        if (!encrypted) throw new BadObjectException(name, "is not encrypted, so the key cannot vouch for it");
        try {
            return UnsafeByteOperations.unsafeWrap(key.decrypt(
                    Arrays.copyOfRange(sealed, HEAD_BYTES, sealed.length), name.getBytes(StandardCharsets.UTF_8)));
        } catch (GeneralSecurityException _) {
            throw new BadObjectException(name, "is damaged, or was encrypted with another key");
        }
    }

    private static int checksum(String name, byte[] bytes, int offset, int length) {
        CRC32C crc = new CRC32C();
        crc.update(name.getBytes(StandardCharsets.UTF_8));
        crc.update(bytes, offset, length);
        return (int) crc.getValue();
    }
}
