<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>example</groupId>
    <artifactId>lending</artifactId>
    <version>1</version>
  </parent>
  <artifactId>service</artifactId>
  <dependencies>
    <dependency>
      <groupId>example</groupId>
      <artifactId>schema</artifactId>
      <version>1</version>
    </dependency>
  </dependencies>
</project>
