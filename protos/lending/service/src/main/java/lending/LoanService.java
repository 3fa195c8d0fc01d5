package lending;

import io.grpc.stub.StreamObserver;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import lending.v1.LoanId;
import lending.v1.LoanProto;
import lending.v1.LoansGrpc;

public final class LoanService extends LoansGrpc.LoansImplBase {
  private final Map<String, Loan> loans = new ConcurrentHashMap<>();

  @Override
  public void borrow(LoanProto request, StreamObserver<LoanProto> response) {
    Loan loan = Convert.fromProto(request);
    loans.put(loan.isbn(), loan);
    response.onNext(Convert.toProto(loan));
    response.onCompleted();
  }

  @Override
  public void giveBack(LoanId request, StreamObserver<LoanId> response) {
    loans.remove(request.getIsbn());
    response.onNext(request);
    response.onCompleted();
  }
}
