package lending;

import lending.v1.LoanProto;

/** Between records and messages. */
final class Convert {
  static LoanProto toProto(Loan loan) {
    LoanProto.Builder builder = LoanProto.newBuilder()
        .setIsbn(loan.isbn())
        .setMember(loan.member())
        .setDays(loan.days());
    for (String note : loan.notes()) {
      builder.addNotes(note);
    }
    return builder.build();
  }

  static Loan fromProto(LoanProto proto) {
    return new Loan(proto.getIsbn(), proto.getMember(), proto.getDays(), proto.getRenewals(), proto.getNotesList());
  }
}
