package dev.chunkyard.backup.store;

import com.google.crypto.tink.StreamingAead;
import com.google.protobuf.ByteString;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads and writes objects in the envelope that backup.proto describes, which binds each to its name. */
public record Vault(ObjectStore store, @Nullable StreamingAead key) {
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

    private byte[] seal(String name, byte[] content) throws IOException {
        ByteArrayOutputStream sealed = new ByteArrayOutputStream(content.length + content.length / 128 + 128);
        DataOutputStream out = new DataOutputStream(sealed);
        out.writeInt(MAGIC);
        out.writeByte(FORMAT);
        out.writeBoolean(key != null);
        if (key == null) {
            out.write(content);
            out.writeInt(checksum(name, content, 0, content.length));
        } else {
            try (OutputStream secret = key.newEncryptingStream(out, name.getBytes(StandardCharsets.UTF_8))) {
                secret.write(content);
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }
        return sealed.toByteArray();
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
            if (encrypted) throw new BadObjectException(name, "is encrypted; give --backup-key-file", true);
            if (in.getInt(HEAD_BYTES + length) != checksum(name, sealed, HEAD_BYTES, length))
                throw new BadObjectException(name, "is damaged");
            return UnsafeByteOperations.unsafeWrap(sealed, HEAD_BYTES, length);
        }
        if (!encrypted) throw new BadObjectException(name, "is not encrypted, so the key cannot vouch for it", true);
        try (InputStream plain = key.newDecryptingStream(
                new ByteArrayInputStream(sealed, HEAD_BYTES, sealed.length - HEAD_BYTES),
                name.getBytes(StandardCharsets.UTF_8))) {
            // Longer than any content, so the read goes on to the last segment, which vouches for the length.
            byte[] content = new byte[sealed.length];
            return UnsafeByteOperations.unsafeWrap(content, 0, plain.readNBytes(content, 0, content.length));
        } catch (GeneralSecurityException | IOException _) {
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
