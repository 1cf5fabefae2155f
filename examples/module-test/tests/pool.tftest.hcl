variables {
  compartment_id = "ocid1.compartment.oc1..example"
  vcn_id         = "ocid1.vcn.oc1.iad.example"
  subnet_id      = "ocid1.subnet.oc1.iad.example"
  nodes          = 3
}

run "nodes_are_spread" {
  assert {
    condition     = length(distinct(output.domains)) == 3
    error_message = "Each node should have an availability domain of its own."
  }
}

run "the_pool_grows" {
  variables {
    nodes = 5
  }
  assert {
    condition     = length(output.domains) == 5
    error_message = "The pool should have five active nodes."
  }
}
