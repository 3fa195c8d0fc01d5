import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipFile;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** The peer: lists each call that hand-written code makes of a generated class, with its line. */
public class Calls {
  public static void main(String[] jars) throws Exception {
    List<String> found = new ArrayList<>();
    for (String path : jars) {
      try (ZipFile jar = new ZipFile(path)) {
        for (var entry : Collections.list(jar.entries())) {
          if (entry.getName().endsWith(".class") && !entry.getName().contains("Protos")) {
            new ClassReader(jar.getInputStream(entry)).accept(visitor(entry.getName(), found), ClassReader.SKIP_FRAMES);
          }
        }
      }
    }
    found.forEach(System.out::println);
  }

  static ClassVisitor visitor(String file, List<String> found) {
    return new ClassVisitor(Opcodes.ASM9) {
      public MethodVisitor visitMethod(int flags, String method, String descriptor, String signature, String[] thrown) {
        return new MethodVisitor(Opcodes.ASM9) {
          int line;

          public void visitLineNumber(int number, org.objectweb.asm.Label start) {
            line = number;
          }

          public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            if (owner.contains("Protos$")) {
              found.add(file + ":" + line + " " + method + " " + owner + "." + name);
            }
          }
        };
      }
    };
  }
}
