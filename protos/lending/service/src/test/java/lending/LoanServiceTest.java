package lending;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import lending.v1.LoanProto;
import lending.v1.LoansGrpc;
import org.junit.jupiter.api.Test;

class LoanServiceTest {
  @Test
  void aLoanComesBackAsItWasSent() throws Exception {
    var server = InProcessServerBuilder.forName("loans").addService(new LoanService()).build().start();
    var channel = InProcessChannelBuilder.forName("loans").build();
    var loan = LoanProto.newBuilder().setIsbn("978-0").setMember("m-1").setDays(14).build();
    assertEquals(loan, LoansGrpc.newBlockingStub(channel).borrow(loan));
    channel.shutdownNow();
    server.shutdownNow();
  }
}
