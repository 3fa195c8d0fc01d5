package lending;

import java.util.List;

public record Loan(String isbn, String member, int days, int renewals, List<String> notes) {}
