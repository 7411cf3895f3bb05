# @package method
view: PAP
components: 16
epochs: 50
