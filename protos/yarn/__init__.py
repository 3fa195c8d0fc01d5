"""A re-creation of Hadoop YARN's records and factories on generated builders."""
