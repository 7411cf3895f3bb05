# @package method
components: 32
hops: 3
keep: 0.5
